import { basename } from "node:path";
import { forEachYielding, yieldIfDue } from "../../../utils/yielding.ts";
import { isBlank, type LineBuffer, type OutputLine } from "../line-buffer.ts";

/**
 * `file:1:2: message`, `file(1,2): message` or `file:1:2 - message`, optionally after a log level. A plain `file:1:
 * text` is the location of a test failure, and stays with that test.
 */
const LEADING_LOCATION_PATTERN =
  /^(?:\[[A-Z]+\] | {0,2})([^\s:()]+\.\w+(?::\d+(?::\d+|(?=: (?:error|warning|note): |:? [A-Z]+\d{3}))|\(\d+,\d+\)|:\[\d+,\d+\]))(?::| -)? (\S.{9,})$/;
/** rustc, ruff, oxlint and deno print the location on the line below the message. */
export const LOCATION_LINE_PATTERN = /^ *(?:--> |,-\[|╭─\[)([^\s\]]+)\]?$/;
/** ESLint's stylish format prints the file once, above its rows. */
const STYLISH_ROW_PATTERN = /^ +(\d+:\d+) +((?:error|warning|[✖⚠]) .+)$/;
const FILE_HEADING_PATTERN = /^\S+\.\w+$/;
/** Continuation lines of the previous diagnostic. */
const CONTINUATION_PATTERN = /^(?:\s+\S|help: )/;

const QUOTED_IDENTIFIER_PATTERN = /[`‘'"»„“「]\S|«|\nsymbol: /;
const LINE_NUMBER_PATTERN = /^\d+[|│┃] /;

const MIN_GROUPED_LOCATION_COUNT = 3;
/** Bounds the time for which formatting one annotation blocks the event loop. */
const MAX_GROUPED_LOCATION_COUNT = 2000;
const MIN_ABBREVIATED_LOCATION_COUNT = 7;

interface Diagnostic {
  location: string;
  /** The message and its continuation lines, without quoted code. */
  message: string;
  lines: OutputLine[];
  heading?: OutputLine;
}

/** Keeps the first of several diagnostics with the same message, and annotates it with the other locations. */
export async function groupDiagnostics(buffer: LineBuffer): Promise<void> {
  const diagnostics = await parseDiagnostics(buffer);
  const diagnosticsByMessage = new Map<string, Diagnostic[]>();
  await forEachYielding(
    diagnostics,
    (diagnostic) => void diagnosticsByMessage.getOrInsert(diagnostic.message, []).push(diagnostic),
  );
  for (const group of diagnosticsByMessage.values()) {
    if (group.length < MIN_GROUPED_LOCATION_COUNT) continue;
    for (let start = 0; start < group.length; start += MAX_GROUPED_LOCATION_COUNT) {
      mergeDiagnostics(buffer, group.slice(start, start + MAX_GROUPED_LOCATION_COUNT));
      await yieldIfDue();
    }
  }
  const headingsInUse = new Set<OutputLine | undefined>();
  await forEachYielding(diagnostics, ({ lines, heading }) => {
    if (!lines[0]?.removalReason) headingsInUse.add(heading);
  });
  await forEachYielding(diagnostics, ({ heading }) => {
    if (!headingsInUse.has(heading)) buffer.markRemoved(heading, "repeated");
  });
}

function mergeDiagnostics(buffer: LineBuffer, [first, ...duplicates]: Diagnostic[]): void {
  const last = first?.lines.at(-1);
  if (!last || new Set(duplicates.map(({ location }) => location)).size + 1 < MIN_GROUPED_LOCATION_COUNT) return;
  last.annotation = formatAnnotation(duplicates);
  for (const line of duplicates.flatMap(({ lines }) => lines)) buffer.markRemoved(line, "repeated");
}

/** A message without an identifier, such as "This import is unused", needs the source line of each location. */
function formatAnnotation(duplicates: Diagnostic[]): string {
  const locationsByCode = new Map<string, string[]>();
  for (const { message, lines, location } of duplicates) {
    const sourceLines = QUOTED_IDENTIFIER_PATTERN.test(message) ? [] : lines.filter(({ role }) => role === "source");
    locationsByCode
      .getOrInsert(sourceLines.map(({ text }) => ` ${text.replace(LINE_NUMBER_PATTERN, "").trim()}`).join(""), [])
      .push(location);
  }
  return [...locationsByCode]
    .map(([code, locations]) => `  [same at ${formatLocations([...new Set(locations)])}]${code}`)
    .join("\n");
}

async function parseDiagnostics(buffer: LineBuffer): Promise<Diagnostic[]> {
  const diagnostics: Diagnostic[] = [];
  let current: Diagnostic | undefined;
  let heading: OutputLine | undefined;
  await forEachYielding(buffer.lines, (line, index) => {
    if (isBlank(line.text)) return 0;
    const row = heading && STYLISH_ROW_PATTERN.exec(line.text);
    if (!row) heading = FILE_HEADING_PATTERN.test(line.text) ? line : undefined;
    const leadingLocation = row ? null : LEADING_LOCATION_PATTERN.exec(line.text);
    const locationBelow = LOCATION_LINE_PATTERN.exec(buffer.getText(index + 1));
    const location = row ? `${heading?.text} ${row[1]}` : (leadingLocation ?? locationBelow)?.[1];

    if (line.role === "captured") current = undefined;
    else if (location) {
      current = {
        location,
        message: `${line.taskPrefix}${(row ?? leadingLocation)?.[2] ?? line.text}`,
        lines: [line],
        heading,
      };
      if (!row && !leadingLocation) current.lines.push(buffer.lines[index + 1] as OutputLine);
      diagnostics.push(current);
      return current.lines.length - 1;
    } else if (current && (line.role === "source" || CONTINUATION_PATTERN.test(line.text))) {
      current.lines.push(line);
      if (line.role !== "source") current.message += `\n${line.text.trim()}`;
    } else current = undefined;
    return 0;
  });
  return diagnostics;
}

/** A long list prints the directory of consecutive locations once: `src/{a.ts:1, b.ts:2, c.ts:3}`. */
function formatLocations(locations: string[]): string {
  // Files with the same base name keep their full paths.
  const files = new Set(locations.map((location) => location.replace(/[ :(].*/, "")));
  const keepsPaths =
    locations.length < MIN_ABBREVIATED_LOCATION_COUNT ||
    new Set([...files].map((file) => basename(file))).size < files.size;
  const runs: Array<{ directory: string; names: string[] }> = [];
  for (const location of mergeLocationsByFile(locations)) {
    const directory = keepsPaths ? "" : location.slice(0, location.lastIndexOf("/") + 1);
    if (runs.at(-1)?.directory !== directory) runs.push({ directory, names: [] });
    runs.at(-1)?.names.push(location.slice(directory.length));
  }
  return runs
    .map(({ directory, names }) =>
      directory && names.length > 1 ? `${directory}{${names.join(", ")}}` : directory + names.join(", "),
    )
    .join(", ");
}

/** `a.js 1:2` and `a.js 3:4` become `a.js 1:2 3:4`. */
function mergeLocationsByFile(locations: string[]): string[] {
  const joined: string[] = [];
  let previousFile: string | undefined;
  for (const location of locations) {
    const [file, position] = location.split(" ");
    joined.push(file === previousFile ? `${joined.pop()} ${position}` : location);
    previousFile = file;
  }
  return joined;
}
