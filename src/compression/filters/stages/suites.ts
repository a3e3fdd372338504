import { forEachYielding } from "../../../utils/yielding.ts";
import { getIndentWidth, isBlank, type LineBuffer } from "../line-buffer.ts";

const SUITE_TITLE_PATTERN = /^ {2,}[\w#.<][^:=]*$/;
const PASSING_TEST_PATTERN = /^ {4,}[✓✔√] /;

/** Removes the title of a suite if all its tests were removed as passing. */
export async function removeEmptySuites(buffer: LineBuffer): Promise<void> {
  if (!buffer.removalCounts.has("passing")) return;
  // Bottom-up order resolves a nested suite before its parent.
  let removedChildIndent: number | undefined;
  let keptLineIndent = -1;
  await forEachYielding(buffer.lines.toReversed(), (line) => {
    if (isBlank(line.text)) {
      removedChildIndent = undefined;
      keptLineIndent = -1;
      return;
    }
    const indent = getIndentWidth(line.text);
    const isEmptySuite =
      indent + 2 === removedChildIndent && keptLineIndent <= indent && SUITE_TITLE_PATTERN.test(line.text);
    if (isEmptySuite) buffer.markRemoved(line, "passing");
    removedChildIndent =
      line.removalReason && (isEmptySuite || PASSING_TEST_PATTERN.test(line.text)) ? indent : undefined;
    if (!line.removalReason) keptLineIndent = indent;
  });
}
