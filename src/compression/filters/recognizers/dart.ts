import type { Recognizer } from "../recognizer.ts";

/** Elapsed time, then the numbers of passed, skipped and failed tests. */
const STATUS_LINE_PATTERN = /^\d\d:\d\d \+\d+(?: ~\d+)?(?: -\d+)?: /;

/** `dart test` and `flutter test`, which print a status line as each test starts. */
export const dart: Recognizer = {
  signature: STATUS_LINE_PATTERN,
  remove: {
    // A line is kept above test output, a failure or a skip reason. The last one has the totals.
    progress: [{ line: STATUS_LINE_PATTERN, before: STATUS_LINE_PATTERN, unless: (text) => text.endsWith(" [E]") }],
  },
};
