import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";

const TOTALS_PATTERN = / {2}(\d+) passing \(\d+m?s?\)$/;
const PASSING_TEST_PATTERN = /^ +[✓✔√] /;
const FAILING_TEST_PATTERN = /^ {4,}\d+\) /;

/** Check marks in excess of mocha's count are test output, so that many are kept above each failure. */
async function markCapturedCheckMarks({ lines }: LineBuffer): Promise<void> {
  let [surplusCount, remainingCount] = [0, 0];
  await forEachYielding(lines, ({ text }) => {
    surplusCount += PASSING_TEST_PATTERN.test(text) ? 1 : -Number(TOTALS_PATTERN.exec(text)?.[1] ?? 0);
  });
  await forEachYielding(lines.toReversed(), (line) => {
    if (FAILING_TEST_PATTERN.test(line.text)) remainingCount = surplusCount;
    else if (remainingCount > 0) line.role = "captured";
    if (PASSING_TEST_PATTERN.test(line.text)) remainingCount--;
  });
}

export const mocha: Recognizer = {
  signature: TOTALS_PATTERN,
  capturedOutputAbove: { from: FAILING_TEST_PATTERN, until: PASSING_TEST_PATTERN },
  preprocess: markCapturedCheckMarks,
  remove: {
    passing: [{ line: PASSING_TEST_PATTERN, outside: { from: /^ {2,}\w*Error\b/, until: /^ +at / } }],
    repeated: [{ line: /^ +\+ expected - actual$/, keep: "first" }],
  },
};
