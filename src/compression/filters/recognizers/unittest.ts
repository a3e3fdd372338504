import type { Recognizer } from "../recognizer.ts";

export const unittest: Recognizer = {
  signature: /Ran \d+ tests? in [\d.]+s$/,
  capturedOutput: [{ from: /^Std(?:out|err):$/, until: /^[-=]{70}$/ }],
  capturedOutputAbove: { from: /^(?:FAIL|ERROR)$/, until: /^test\w* \(/ },
  remove: {
    passing: [
      /^(?!.* \.\.\. .* \.\.\. )\S.* \.\.\. ok$/,
      { line: /^test\w* \([\w.]+\)$/, before: /^(?!test\w* \().* \.\.\. ok$/ },
    ],
    repeated: [{ line: /^(\w+ \([\w.]+\)) \.\.\. (?:FAIL|ERROR)$/, repeatedBy: /^(?:FAIL|ERROR): (\w+ \([\w.]+\))$/ }],
    boilerplate: [{ line: /^Traceback \(most recent call last\):$/, after: /^-{70}$/ }],
  },
};
