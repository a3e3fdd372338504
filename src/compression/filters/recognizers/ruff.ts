import type { Recognizer } from "../recognizer.ts";

export const ruff: Recognizer = {
  signature: / +--> \S+\.(?:pyi?|ipynb):|\S+\.pyi?:\d+:\d+: [A-Z]+\d+ /,
  remove: {
    // The help line above the patch describes the fix, and `--fix` applies it.
    source: [{ line: /^ *(?:\d+ +[+|]|[-|])(?: |$)/, within: { from: /^help: /, until: /^$/ } }],
    boilerplate: [/^note: This is an unsafe fix and may change runtime behavior$/],
  },
};
