import { filterYielding } from "../../../utils/yielding.ts";
import { getIndentWidth, type LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";

const TOTALS_PATTERN = /^(\d+) examples?, \d+ failures?/;

/**
 * The documentation format prints a passing example as a plain title, which is indistinguishable from prose. Such lines
 * are removed only if their number equals RSpec's example count.
 */
async function removePassingExamples(buffer: LineBuffer): Promise<void> {
  const end = buffer.lines.findIndex(({ text }) => /^(?:Pending: |Failures:$|Finished in \d)/.test(text));
  const titles = await filterYielding(buffer.lines.slice(0, Math.max(end, 0)), ({ text }) => /^ {2,}\S/.test(text));
  // A group title is followed by a line with deeper indentation.
  const examples = titles.filter(
    ({ text }, index) => getIndentWidth(titles[index + 1]?.text ?? "") <= getIndentWidth(text),
  );
  const totals = buffer.lines.find(({ text }) => TOTALS_PATTERN.test(text));
  if (examples.length !== Number(TOTALS_PATTERN.exec(totals?.text ?? "")?.[1])) return;
  for (const line of examples)
    if (!/ \((?:FAILED - \d+|PENDING: .*)\)$/.test(line.text)) buffer.markRemoved(line, "passing");
}

export const rspec: Recognizer = {
  signature: TOTALS_PATTERN,
  capturedOutputAbove: { from: / \(FAILED - \d+\)$/, until: /^ {2,}\S/ },
  preprocess: removePassingExamples,
  remove: {
    repeated: [{ line: /^ +\S.* \(FAILED - (\d+)\)$/, repeatedBy: /^ {2}(\d+)\) / }],
    boilerplate: [/^Finished in [\d.]+ seconds \(files took |^ +\(compared using ==\)$/],
  },
  trim: [
    [/:in [`']block (?:\(\d+ levels\) )?in <top \(required\)>'$/, ""],
    [/^Pending: \(Failures listed here are expected.*/, "Pending:"],
  ],
};
