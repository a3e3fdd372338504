import { combinePatterns } from "../../../utils/patterns.ts";
import { forEachYielding } from "../../../utils/yielding.ts";
import { getIndentWidth, isBlank, type LineBuffer, type OutputLine } from "../line-buffer.ts";

/** A hunk header, or a legend that explains the signs. The diff starts on the next line that is not blank. */
const HEADER_PATTERN = combinePatterns(
  /^\s*(?:@@ (?:[-+\d, ]+ )?@@|\+\+\+ \S|Diff:$|Diff < left \/ right >)/,
  /(?:^|[\s(])[-+] ?(?:[Ee]xpected|[Aa]ctual|want|got),? [-+] ?(?:[Ee]xpected|[Aa]ctual|want|got)\b/,
  /^\s*\+ (?:Received|Actual)(?: +\+ \d+)?$/,
);
const ASSERTION_PATTERN = /assert|expect|\bdiff|mismatch|not equal/i;
/** Without a header, only a sign that a space follows is distinguishable from a rule, an option or an arrow. */
const SIGNED_LINE_PATTERN = /^\s*[-+]\s/;
const SIGN_PATTERN = /^(?:[-+?~\\]|@@|[<>](?! *\d+ [|│]))/;
/** unittest's separator and TAP's YAML delimiter end a failure report. */
const DELIMITER_PATTERN = /^-{70}$|^ +---$/;
/** A stack frame or code frame is context only if a signed line follows it. */
const FRAME_PATTERN = /^\s+(?:at |❯ |(?:> *)?\d+ [|│])/;
/** Introduces a compared value that is printed in full, without signs. */
const VALUE_LABEL_PATTERN = /^\s*(?:but )?(?:expected|actual|received|got|want|was)(?: [a-z]+)?:$/i;

/** A value ends at an empty line. This bounds it in output that has none. */
const MAX_VALUE_LINE_COUNT = 50;
/** The maximum number of lines between an assertion message and a diff without a header. */
const MAX_ASSERTION_DISTANCE = 10;

/** Sets `isDiff` on the lines of diffs, which no stage may remove or edit even if they resemble noise. */
export async function markDiffs(buffer: LineBuffer): Promise<void> {
  let assertionIndex = Number.NEGATIVE_INFINITY;
  await forEachYielding(buffer.lines, ({ text }, index) => {
    if (HEADER_PATTERN.test(text)) {
      // The signs of go-cmp are indented deeper than its header, and are then found like those without a header.
      assertionIndex = index;
      return markParagraphs(buffer, index + 1, getIndentWidth(text)) - index - 1;
    }
    if (SIGNED_LINE_PATTERN.test(text) && !HEADER_PATTERN.test(buffer.getText(index + 1))) {
      const column = getIndentWidth(text);
      let start = index;
      while (getIndentWidth(buffer.getText(start - 1)) >= column + 2) start--;
      const oppositeSign = text.slice(0, column) + (text[column] === "-" ? "+ " : "- ");
      if (start - assertionIndex <= MAX_ASSERTION_DISTANCE || buffer.getText(index + 1).startsWith(oppositeSign)) {
        return Math.max(0, markParagraphs(buffer, start, column) - index - 1);
      }
    }
    if (VALUE_LABEL_PATTERN.test(text)) markValue(buffer, index + 1);
    if (ASSERTION_PATTERN.test(text)) assertionIndex = index;
    return 0;
  });
}

function markValue(buffer: LineBuffer, start: number): void {
  for (const line of buffer.lines.slice(start, start + MAX_VALUE_LINE_COUNT)) {
    if (line.text === "" || FRAME_PATTERN.test(line.text)) return;
    line.isDiff = true;
  }
}

/**
 * Marks consecutive paragraphs from `start` for as long as each has a sign at `column`. Returns the index after the
 * last marked line. A paragraph without a sign is context only if one with a sign follows directly.
 */
function markParagraphs(buffer: LineBuffer, start: number, column: number): number {
  let end = start;
  let [hasSign, unsignedParagraphCount] = [false, 0];
  for (let index = start; index < buffer.lines.length && unsignedParagraphCount < 2; index++) {
    const text = buffer.getText(index);
    if (text === "") {
      if (!hasSign && buffer.getText(index - 1) !== "" && index > start) unsignedParagraphCount++;
      hasSign = false;
      continue;
    }
    const indent = getIndentWidth(text);
    const isSigned = indent === column && SIGN_PATTERN.test(text.slice(column));
    if (DELIMITER_PATTERN.test(text) || !(isSigned || indent > column || isBlank(text))) break;
    if (isSigned) [hasSign, unsignedParagraphCount] = [true, 0];
    else if (FRAME_PATTERN.test(text)) hasSign = false;
    if (hasSign) end = index + 1;
  }
  for (let index = start; index < end; index++) (buffer.lines[index] as OutputLine).isDiff = true;
  return end;
}
