import type { Recognizer } from "../recognizer.ts";

/** AddressSanitizer and Valgrind. */
export const sanitizers: Recognizer = {
  signature: /==\d+== ?(?:ERROR: \w+Sanitizer|Memcheck, a memory error detector)/,
  remove: {
    boilerplate: [
      // The shadow row with the invalid address starts with an arrow, and is kept.
      /^ {2}0x[\da-f]+:(?: [\da-f]{2}){16}$|^Shadow byte legend /,
      { line: /^ {2}[A-Z][\w ]+: +[\da-f]{2}(?: \d\d)* ?$/, within: { from: /^Shadow byte legend /, until: /^\S/ } },
      /^==\d+== (?:$|Memcheck, a memory|Copyright \(C\)|Using Valgrind-|For lists of detected and suppressed)/,
    ],
  },
  trim: [[/^(==\d+== +(?:at|by)) 0x[\dA-F]+:/, "$1"]],
};
