import type { Recognizer } from "../recognizer.ts";

/** Minitest and test-unit. */
export const minitest: Recognizer = {
  signature: /\d+ runs, \d+ assertions, \d+ failures|\d+ tests, \d+ assertions, \d+ failures|Run options: .*--seed \d/,
  remove: {
    passing: [/^\w[^#]*#test_.* = [\d.]+ s = \.$/, /^ +test[_:][^\t]*:\s+\.: \([\d.]+\)$/],
    boilerplate: [/^# Running:$|^Finished in [\d.]+s, [\d.]+ runs\/s/],
  },
};
