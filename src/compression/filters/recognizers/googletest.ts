import type { Recognizer } from "../recognizer.ts";

export const googletest: Recognizer = {
  signature: /\[={10}\] (?:Running )?\d+ tests? |\[ RUN {6}\] /,
  capturedOutput: [{ from: /^\[ RUN {6}\] /, until: /^\[ +(?:OK|FAILED|SKIPPED) +\] |^==\d+==/ }],
  remove: {
    passing: [/^\[ {7}OK \] /, { line: /^\[ RUN {6}\] /, before: /^\[ {7}OK \] / }],
    boilerplate: [/^\[-{10}\] |^Running main\(\) from /],
  },
};
