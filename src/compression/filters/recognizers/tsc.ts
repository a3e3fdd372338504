import type { Recognizer } from "../recognizer.ts";

/** Plain diagnostics need only the generic stages. These rules are for `--pretty`. */
export const tsc: Recognizer = {
  signature: /\S+(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: /,
  remove: {
    source: [{ line: /^ *\d+ /, before: /^ +~+$/ }],
    // After `tail`, the file table is the only record of the first errors.
    repeated: [{ line: /^ +\d+ {2}(\S+:\d+)$/, repeatedBy: /^(\S+:\d+):\d+ - error TS/ }],
  },
};
