import type { Recognizer } from "../recognizer.ts";

const SYSTEM_FILE = String.raw`(?:/usr/(?:bin/\.\./)?(?:include|lib)|/\S+/include/c\+\+)/[^\s:]+`;

/** GCC and Clang. Most of a template error consists of standard library frames. */
export const gcc: Recognizer = {
  signature: /[^\s:]+\.(?:[ch](?:c|h|pp|xx)?|tcc|mm?):\d+:\d+: (?:fatal error|error|warning): /,
  remove: {
    "library frame": [
      new RegExp(`^(?:In file included| +) from ${SYSTEM_FILE}:\\d+[:,]$`),
      new RegExp(`^${SYSTEM_FILE}: In (?:instantiation|substitution) of `),
      // The frame above the user's own line names the library function that it called.
      {
        line: new RegExp(`^${SYSTEM_FILE}:\\d+:\\d+: +(?:recursively )?required (?:from|by) `),
        before: /^(?!.* required from here$)/,
      },
      new RegExp(`^${SYSTEM_FILE}:\\d+:\\d+: note: (?:candidate|  |in instantiation of|while substituting)`),
      // In a C header, a note gives the expected type. In the C++ library, it only leads to the next note.
      /^\/\S+\/include\/c\+\+\/[^\s:]+:\d+:\d+: note: (?!.*(?:evaluates to|not satisfied|marked deleted))/,
    ],
    source: [
      // Clang before version 17 quotes code without a gutter. Below an error, only that code shows the operator.
      { line: /^/, after: new RegExp(`^${SYSTEM_FILE}:\\d+:\\d+: note: `), before: /^[ ~]*\^[ ~]*$/ },
    ],
    boilerplate: [/^[^\s:]+:\d+:\d+: note: {3}template argument deduction\/substitution failed:$/],
  },
};
