import type { Recognizer } from "../recognizer.ts";

export const shellcheck: Recognizer = {
  signature: / *\^-[-^]* SC\d{4}/,
  remove: {
    source: [{ line: /^Did you mean: $/ }, { line: /^\S|^ +\S/, after: /^Did you mean: $/, before: /^$/ }],
    boilerplate: [/^For more information:$|^ {2}https:\/\/www\.shellcheck\.net\/wiki\/SC\d+ -- /],
  },
  trim: [[/^ *\^-[-^]* (?=SC\d{4})/, "^ "]],
};
