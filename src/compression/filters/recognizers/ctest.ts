import type { Recognizer } from "../recognizer.ts";

export const ctest: Recognizer = {
  signature: /Test project \/| *\d+\/\d+ Test +#\d+: /,
  remove: {
    passing: [/^ *\d+\/\d+ Test +#\d+: .* Passed +[\d.]+ sec$/],
    // A start line without a result identifies the test that hung.
    progress: [{ line: /^ +Start +(\d+): \S+$/, repeatedBy: /^ *\d+\/\d+ Test +#(\d+): / }],
    boilerplate: [/^(?:Internal ctest changing into directory: |Test project \/|Total Test time \(real\) = )/],
  },
  trim: [[/^ *(\d+\/\d+ Test) +(#\d+: \S+) \.+ */, "$1 $2 "]],
};
