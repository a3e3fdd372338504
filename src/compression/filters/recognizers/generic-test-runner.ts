import type { Recognizer } from "../recognizer.ts";
import { PASSING_TEST_RULES } from "../stages/passing-tests.ts";

/** A project's own test script. Its totals line distinguishes its passing lines from data. */
export const genericTestRunner: Recognizer = {
  signature:
    /\W*(?:[A-Za-z]+: +)?\d+ (?:tests? )?passed, \d+ (?:tests? )?failed\b|\d+ (?:tests|specs), \d+ failures?\b/,
  remove: { passing: PASSING_TEST_RULES },
};
