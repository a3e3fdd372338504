import { forEachYielding } from "../../../utils/yielding.ts";
import { getIndentWidth, isBlank, type LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";

/** Each failure is reported inline, and again under "failing tests" with different indentation. */
async function removeInlineFailureReports(buffer: LineBuffer): Promise<void> {
  const summaryIndex = buffer.lines.findIndex(({ text }) => text === "✖ failing tests:");
  if (summaryIndex < 0) return;
  const summaryLines = new Set<string>();
  await forEachYielding(buffer.lines.slice(summaryIndex), ({ text }) => void summaryLines.add(text.trim()));
  let titleIndent = Number.POSITIVE_INFINITY;
  await forEachYielding(buffer.lines.slice(0, summaryIndex), (line) => {
    if (isBlank(line.text)) return;
    const isRepeated = summaryLines.has(line.text.trim());
    const indent = getIndentWidth(line.text);
    if (indent <= titleIndent) titleIndent = isRepeated && /^ *✖ /.test(line.text) ? indent : Number.POSITIVE_INFINITY;
    if (isRepeated && indent >= titleIndent) buffer.markRemoved(line, "repeated");
  });
}

/** node:test's spec reporter. Its TAP reporter is covered by `tap`. */
export const nodeTest: Recognizer = {
  signature: /ℹ (?:tests|duration_ms) \d|✖ failing tests:$/,
  preprocess: removeInlineFailureReports,
  remove: {
    passing: [/^ *✔ .*\([\d.]+ms\)$/],
    progress: [
      { line: /^ *▶ (.+)$/, repeatedBy: /^ *[✔✖] (.+) \([\d.]+ms\)$/ },
      { line: /^ *▶ /, before: /^ *[✔▶] / },
    ],
    boilerplate: [
      /^ℹ (?:(?:suites|duration_ms) [\d.]+|(?:cancelled|skipped|todo) 0)$/,
      /^ +(?:generatedMessage: \w+|code: 'ERR_ASSERTION'|diff: 'simple'),?$/,
    ],
  },
  trim: [[/^( *✖ .+) \([\d.]+ms\)$/, "$1"]],
};
