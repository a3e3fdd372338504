import { forEachYielding } from "../../../utils/yielding.ts";
import { isBlank, type LineBuffer, type OutputLine } from "../line-buffer.ts";
import { getSectionLines, type LineSection } from "../recognizer.ts";
import { LIBRARY_PATH_PATTERN } from "../stages/stack-traces.ts";

export const FAILURE_TITLE_PATTERN =
  /^_+ (?:ERROR (?:at \w+ of|collecting) )?(?:[A-Z]\w*\.|\S+\.py::)*([^_ ].*|_\w.*) _+$/;
const TRACEBACK_SECTION: LineSection = { from: FAILURE_TITLE_PATTERN, until: /^(?:-+ Captured |=+ \w)/ };
const SUMMARY_LINE_PATTERN = /^(?:FAILED|ERROR) (\S+\.py::(?:\w+::)*(\w+(?:\[.*?\])?))(?: - .*)?$/;
const FRAME_LOCATION_PATTERN = /^\S+:\d+: ?\w*$/;

/** pytest quotes each function of a traceback from its `def` to the failing statement, which it marks with `>`. */
async function removeQuotedFunctions(buffer: LineBuffer, tracebacks: OutputLine[]): Promise<void> {
  const markedStatements = new Set<string>();
  let quotedLines: OutputLine[] = [];
  await forEachYielding(tracebacks, (line) => {
    const { text } = line;
    if (text.startsWith(">")) {
      // Only the marker proves that the preceding lines are code rather than a message.
      for (const frameLine of quotedLines) buffer.markRemoved(frameLine, "source");
      if (markedStatements.has(text)) buffer.markRemoved(line, "source");
      markedStatements.add(text);
    }
    const isContinuation = quotedLines.length > 0 && (text.startsWith("    ") || isBlank(text));
    if (isContinuation || /^ {4}(?:@|def |async def )/.test(text)) quotedLines.push(line);
    else quotedLines = [];
  });
}

/** A frame in the long format consists of its arguments, its marked line and its location. */
async function removeLongLibraryFrames(buffer: LineBuffer, tracebacks: OutputLine[]): Promise<void> {
  let frame: OutputLine[] = [];
  await forEachYielding(tracebacks, (line) => {
    if (/^(?:>|\w+ = )/.test(line.text)) frame.push(line);
    else if (/^\S.*:\d+: in \S+$/.test(line.text)) frame = [];
    else if (FRAME_LOCATION_PATTERN.test(line.text)) {
      if (LIBRARY_PATH_PATTERN.test(line.text))
        for (const frameLine of [...frame, line]) buffer.markRemoved(frameLine, "library frame");
      frame = [];
    }
  });
}

/** The summary repeats each failure with its node id, which reruns it. Moves that id into the failure title. */
async function moveIdsIntoTitles(buffer: LineBuffer): Promise<void> {
  const [titles, summaries] = [new Map<string, OutputLine[]>(), new Map<string, OutputLine[]>()];
  await forEachYielding(buffer.lines, (line) => {
    const [title, summary] = [FAILURE_TITLE_PATTERN.exec(line.text)?.[1], SUMMARY_LINE_PATTERN.exec(line.text)?.[2]];
    if (title) titles.getOrInsert(title, []).push(line);
    if (summary) summaries.getOrInsert(summary, []).push(line);
  });
  for (const [name, [summary, ...otherSummaries]] of summaries) {
    const [title, ...otherTitles] = titles.get(name) ?? [];
    if (!summary || !title || otherSummaries.length + otherTitles.length > 0) continue;
    const id = SUMMARY_LINE_PATTERN.exec(summary.text)?.[1] ?? name;
    // The title and the node id of a method spell its class differently, and users search for both.
    if (id.endsWith(`.py::${name}`)) {
      title.text = title.text.replace(`${name} _`, () => `${id} _`);
      buffer.markRemoved(summary, "repeated");
    } else summary.text = summary.text.slice(0, summary.text.indexOf(id) + id.length);
  }
}

export async function filterFailureReports(buffer: LineBuffer): Promise<void> {
  const tracebacks = await getSectionLines(buffer.lines, TRACEBACK_SECTION);
  await removeQuotedFunctions(buffer, tracebacks);
  await removeLongLibraryFrames(buffer, tracebacks);
  await moveIdsIntoTitles(buffer);
}
