import { forEachYielding } from "../../../utils/yielding.ts";
import { isBlank, isEditable, type LineBuffer, type OutputLine } from "../line-buffer.ts";
import { LOCATION_LINE_PATTERN } from "./diagnostics.ts";

/** `12 | code`, or `> 12 | code`. Biome numbers both sides of a fix. */
const NUMBERED_LINE_PATTERN = /^ *(?:[>❯] *)?\d+(?: +\d+)? *[|│┃](?:\s|$)/;
/** A gutter without a line number, before carets and labels. */
const GUTTER_PATTERN = /^ *[|│╵·](?: |$)|^ +: /;
/** A line of a suggested fix, an elision in the quoted code, or the bottom border. */
const FIX_OR_GAP_PATTERN = /^ *(?:\d+ +[-+~](?: |$)|\.\.\.$|[╰`][─-]+$)/;
const FIX_INSERTION_PATTERN = /^ *\d+ +[+~] /;
/** The box-drawing and caret prefix of a gutter line. */
const GUTTER_DRAWING_PATTERN = /^[\s|│╵·:^~+_/\\─┬╰╭▲`-]*(?:\s|$)/;
const CARETS_PATTERN = /^ *[|│╵·:][ |_]*[\^~─+-]/;
const MARKED_LINE_PATTERN = /^ *[>❯]/;
/** Carets without a gutter, as printed by Clang, javac, Bun and Python. */
const BARE_CARETS_PATTERN = /^\s*[~^][~^ ]*$/;
/** Below a diff line, a caret marks the first differing character. */
const DIFF_LINE_PATTERN = /^\s*[-+] /;
const DIAGNOSTIC_PATTERN = /^\S+:\d+(?::\d+: \S|: (?:error|warning): )/;
/** A warning or lint message that quotes the identifier makes its source line redundant. */
const SELF_CONTAINED_MESSAGE_PATTERN =
  /(?:\bwarning\b|^[A-Z]+\d+ )[^`‘']*[`‘']|[»«„“「].*\[-W(?!error)|\bnote: |^\s*console\.\w+$/;

/** Removes the context lines and carets of code frames. Keeps every label, and each marked source line once. */
export async function removeCodeFrames(buffer: LineBuffer): Promise<void> {
  const quotedLines = new Set<string>();
  await forEachYielding(buffer.lines, ({ text }, start) => {
    if (BARE_CARETS_PATTERN.test(text)) removeBareCarets(buffer, start);
    if (!NUMBERED_LINE_PATTERN.test(text) && !GUTTER_PATTERN.test(text)) return 0;
    let end = start + 1;
    while (isCodeFrameLine(buffer.getText(end))) end++;
    const frameLines = buffer.lines.slice(start, BARE_CARETS_PATTERN.test(buffer.getText(end)) ? end + 1 : end);
    if (isCodeFrame(frameLines))
      reduceCodeFrame(buffer, frameLines, requiresSourceLine(buffer, start) ? quotedLines : undefined);
    return end - start - 1;
  });
}

function removeBareCarets(buffer: LineBuffer, index: number): void {
  const code = buffer.lines[index - 1];
  if (!code || DIFF_LINE_PATTERN.test(code.text)) return;
  buffer.markRemoved(buffer.lines[index], "source");
  if (DIAGNOSTIC_PATTERN.test(buffer.getText(index - 2))) code.role ??= "source";
}

const isCodeFrameLine = (text: string): boolean =>
  NUMBERED_LINE_PATTERN.test(text) || GUTTER_PATTERN.test(text) || FIX_OR_GAP_PATTERN.test(text);

const isCaretLine = (text: string): boolean =>
  BARE_CARETS_PATTERN.test(text) || (CARETS_PATTERN.test(text) && !/[-─]\|[-─]/.test(text));

/** Tables also have numbers and bars. Only a code frame has a marker or starts with an empty gutter. */
function isCodeFrame(lines: OutputLine[]): boolean {
  const code = lines.filter(({ text }) => NUMBERED_LINE_PATTERN.test(text) || FIX_INSERTION_PATTERN.test(text));
  if (code.length === 0) return false;
  return (
    lines[0]?.text.trim() === "|" ||
    code.some(({ text }) => MARKED_LINE_PATTERN.test(text)) ||
    lines.some(({ text }) => isCaretLine(text))
  );
}

function requiresSourceLine(buffer: LineBuffer, start: number): boolean {
  if (buffer.lines[start - 1]?.removalReason) return false;
  const messageIndex = LOCATION_LINE_PATTERN.test(buffer.getText(start - 1)) ? start - 2 : start - 1;
  const isConsoleCall =
    isBlank(buffer.getText(start - 1)) && SELF_CONTAINED_MESSAGE_PATTERN.test(buffer.getText(start - 3));
  return !isConsoleCall && !SELF_CONTAINED_MESSAGE_PATTERN.test(buffer.getText(messageIndex));
}

/** `quotedLines` contains the source lines already in the result. If it is undefined, no source line is kept. */
function reduceCodeFrame(buffer: LineBuffer, lines: OutputLine[], quotedLines: Set<string> | undefined): void {
  lines.forEach((line, index) => {
    const { text } = line;
    if (!isEditable(line)) return;
    const label = GUTTER_PATTERN.test(text) ? text.replace(GUTTER_DRAWING_PATTERN, "") : "";
    const code = text.replace(/^[ >❯]*(\d+) *([|│┃+~]) */, "$1$2 ");
    const isMarked =
      NUMBERED_LINE_PATTERN.test(text) && (MARKED_LINE_PATTERN.test(text) || isCaretLine(lines[index + 1]?.text ?? ""));
    if (label) line.text = `  ^ ${label}`;
    else if ((isMarked || FIX_INSERTION_PATTERN.test(text)) && quotedLines && !quotedLines.has(code)) {
      quotedLines.add(code);
      line.text = code;
      line.role = "source";
    } else buffer.markRemoved(line, "source");
  });
}
