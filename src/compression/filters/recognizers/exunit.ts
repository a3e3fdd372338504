import type { Recognizer } from "../recognizer.ts";

export const exunit: Recognizer = {
  signature: /Randomized with seed \d+$|Running ExUnit with seed: /,
  remove: {
    // `--trace` prints a test when it starts and when it ends, passed or not. Failures follow in full.
    progress: [
      { line: /^ {2}\* (?:doc)?test .* \[L#\d+\]$/, requires: /^(?:\d+ doctests?, )?\d+ tests?, \d+ failures?/ },
    ],
    boilerplate: [/^Finished in [\d.]+ seconds \(/],
  },
};
