import { forEachYielding } from "../../../utils/yielding.ts";
import type { OutputLine } from "../line-buffer.ts";
import { analyzeField } from "./log-fields.ts";

const TIMESTAMP_PATTERN =
  /\d{4}[-/]\d\d[-/]\d\d|T?\d\d?:\d\d:\d\d(?:[.,]\d+)?Z?|(?<=\b(?:ts|time|timestamp)(?:=|": ?))\d{10}[\d.]*/g;
/** The variable parts of a log statement: a word that contains a digit, or the value of a key. */
const VARIABLE_FIELD_PATTERN = /(?<==)[^\s,]+|(?<=(?:[Ii]d|req)":")[^"]+|(?<![\w.-])[A-Za-z_.-]*\d[\w.-]*/g;
/** The label at the end of the text before a field: `status=`, `"status":` or `status `. */
const FIELD_KEY_PATTERN = /"?\w{1,40}"?(?:=|: ?| )$/;

export const MIN_LOG_LINE_COUNT = 8;

/** The lines that one log statement printed. */
interface TemplateGroup {
  lines: OutputLine[];
  /** The values of each variable field, by line. */
  columns: string[][];
}

/**
 * Groups `lines` by template, which is the text without timestamps and without matches of `fieldPattern`. From each
 * group of at least `minLineCount` lines, returns all but the first, the last and those with a significant value.
 * Annotates the last line of such a group with the number of lines, in total and by state.
 */
export async function summarizeTemplates(
  lines: readonly OutputLine[],
  minLineCount: number = MIN_LOG_LINE_COUNT,
  fieldPattern: RegExp = VARIABLE_FIELD_PATTERN,
): Promise<Set<OutputLine>> {
  const groupsByTemplate = new Map<string, TemplateGroup>();
  await forEachYielding(lines.length < minLineCount ? [] : lines, (line) => {
    const text = line.text.replace(TIMESTAMP_PATTERN, "");
    const values = text.match(fieldPattern) ?? [];
    const group = groupsByTemplate.getOrInsertComputed(text.replace(fieldPattern, "\0"), () => ({
      lines: [],
      columns: values.map(() => []),
    }));
    group.lines.push(line);
    for (const [column, value] of values.entries()) group.columns[column]?.push(value);
  });
  const redundantLines = new Set<OutputLine>();
  for (const [template, group] of groupsByTemplate) {
    if (group.lines.length >= minLineCount) await summarizeGroup(template, group, redundantLines);
  }
  return redundantLines;
}

async function summarizeGroup(
  template: string,
  { lines, columns }: TemplateGroup,
  redundantLines: Set<OutputLine>,
): Promise<void> {
  const keys = template.split("\0").map((text) => FIELD_KEY_PATTERN.exec(text)?.[0] ?? "");
  const keptIndexes = new Set([0, lines.length - 1]);
  const stateSummaries: string[] = [];
  for (const [column, values] of columns.entries()) {
    const key = keys[column] ?? "";
    const { significantIndexes, stateCounts } = await analyzeField(key, values);
    for (const index of significantIndexes) keptIndexes.add(index);
    if (stateCounts.length > 0) {
      stateSummaries.push(stateCounts.map(([state, count]) => `${key}${state} ×${count}`).join(", "));
    }
  }
  await forEachYielding(lines, (line, index) => {
    if (keptIndexes.has(index)) line.role ??= "sample";
    else redundantLines.add(line);
  });
  if (keptIndexes.size < lines.length) {
    (lines.at(-1) as OutputLine).annotation =
      `[${[`${lines.length} similar lines in total`, ...stateSummaries].join("; ")}]`;
  }
}
