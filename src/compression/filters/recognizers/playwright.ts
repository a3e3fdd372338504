import type { Recognizer } from "../recognizer.ts";

const TEST_START_PATTERN = /^\[\d+\/\d+\] (?:\(retries\) )?(?:\[[^\]]+\] › )?\S+:\d+:\d+ › /;

/** Playwright's line reporter. The generic rules for passing tests cover its list and dot reporters. */
export const playwright: Recognizer = {
  signature: TEST_START_PATTERN,
  remove: {
    // A line is kept above test output or a failure. The last one identifies a test that hung.
    progress: [{ line: TEST_START_PATTERN, before: TEST_START_PATTERN }],
  },
};
