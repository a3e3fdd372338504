import { filterYielding, forEachYielding } from "../../utils/yielding.ts";
import { type FilterStage, isEditable, type LineBuffer, type OutputLine, type RemovalReason } from "./line-buffer.ts";

const MIN_TYPICAL_LINE_COUNT = 4;

/** A status that says a test or step did not run. No rule removes such a line as passing or as progress. */
const NOT_EXECUTED_PATTERN =
  /\b(?:CACHED|SKIP(?:PED)?|UP-TO-DATE|NO-SOURCE|FROM-CACHE)\b|[([](?:cached|skipped|pending|disabled|ignored|up.to.date|(?:local|remote|from) cache|existing outputs match)[^()[\]]*[)\]](?! (?:yes|ok))|[-:,] (?:cached|skipped|up.to.date)\.?$/;

/** The lines after a match of `from`, up to the next match of `until`. Both bounds are exclusive. */
export interface LineSection {
  from: RegExp;
  until: RegExp;
}

/** Selects lines to remove. All specified conditions must hold. */
export interface LineRule {
  line: RegExp;
  /** Must return false for the line. */
  unless?: (text: string) => boolean;
  /** Must match the previous line. */
  after?: RegExp;
  /** Must match the next line. */
  before?: RegExp;
  within?: LineSection;
  /** The complement of `within`. A rule has at most one of the two. */
  outside?: LineSection;
  /** Must match another line, with the same first capture group as `line`. */
  repeatedBy?: RegExp;
  /** Must match some line of the output, such as a summary of the removed lines. */
  requires?: RegExp;
  /** With fewer matches, the rule removes nothing. */
  minMatches?: number;
  /** Keeps a match whose word count is rare, since it probably carries additional information. */
  keepOutliers?: boolean;
  /** Keeps one match: the first of a repeated legend, or the last of a series without a summary. */
  keep?: "first" | "last";
}

/** The rules for one output format. Patterns match single lines, and must not have the `g` or `y` flag. */
export interface FormatRules {
  /** Sections that contain the output of tests. */
  capturedOutput?: LineSection[];
  /** Like `capturedOutput`, for a tool that reports a failure after the test's output. Matched bottom-up. */
  capturedOutputAbove?: LineSection;
  /** Rules by removal reason. A format with `passing` rules counts as a test runner. */
  remove?: Partial<Record<RemovalReason, Array<RegExp | LineRule>>>;
  /** Replacements that strip decoration from the remaining lines. These patterns may have the `g` flag. */
  trim?: Array<[pattern: RegExp, replacement: string]>;
  /** A stage for logic that rules cannot express. It runs before the rules. */
  preprocess?: FilterStage;
}

export interface Recognizer extends FormatRules {
  /** Matches the start of a line that only this tool prints. One match enables the format for the entire output. */
  signature: RegExp;
}

/** Returns the lines inside all occurrences of a section. */
export function getSectionLines(lines: readonly OutputLine[], { from, until }: LineSection): Promise<OutputLine[]> {
  let isInside = false;
  return filterYielding(lines, ({ text }) => {
    const isSectionStart = from.test(text);
    isInside = isSectionStart || (isInside && !until.test(text));
    return isInside && !isSectionStart;
  });
}

/** Applies `formats` to `buffer`. Marked lines stay in it, so conditions on adjacent lines see the original order. */
export async function applyFormats(buffer: LineBuffer, formats: readonly FormatRules[]): Promise<void> {
  const markCaptured = async (lines: OutputLine[], section: LineSection): Promise<void> => {
    for (const line of await getSectionLines(lines, section)) line.role = "captured";
  };
  for (const { capturedOutput = [], capturedOutputAbove } of formats) {
    for (const section of capturedOutput) await markCaptured(buffer.lines, section);
    if (capturedOutputAbove) await markCaptured(buffer.lines.toReversed(), capturedOutputAbove);
  }
  for (const { preprocess } of formats) await preprocess?.(buffer);
  for (const { remove = {} } of formats) {
    for (const [reason, rules] of Object.entries(remove)) {
      const impliesExecution = reason === "passing" || reason === "progress";
      for (const rule of rules) {
        const matches = await findMatchingLines(buffer, rule instanceof RegExp ? { line: rule } : rule);
        await forEachYielding(matches, (line) => {
          if (impliesExecution && NOT_EXECUTED_PATTERN.test(line.text)) return;
          buffer.markRemoved(line, reason as RemovalReason);
        });
      }
    }
  }
}

/** Applies the `trim` replacements of `formats` to the remaining lines. */
export async function trimLines(buffer: LineBuffer, formats: readonly FormatRules[]): Promise<void> {
  const trims = formats.flatMap(({ trim }) => trim ?? []);
  await forEachYielding(buffer.lines, (line) => {
    if (!isEditable(line)) return;
    for (const [pattern, replacement] of trims) line.text = line.text.replace(pattern, replacement);
  });
}

async function findMatchingLines(buffer: LineBuffer, rule: LineRule): Promise<OutputLine[]> {
  const { lines } = buffer;
  let matches = await filterYielding(
    lines,
    (line, index) =>
      !line.removalReason &&
      rule.line.test(line.text) &&
      !rule.unless?.(line.text) &&
      (rule.after?.test(buffer.getText(index - 1)) ?? true) &&
      (rule.before?.test(buffer.getText(index + 1)) ?? true),
  );
  const section = rule.within ?? rule.outside;
  if (section && matches.length > 0) {
    const sectionLines = new Set(await getSectionLines(lines, section));
    matches = await filterYielding(matches, (line) => sectionLines.has(line) === (section === rule.within));
  }
  if (matches.length < (rule.minMatches ?? 1)) return [];
  if (rule.requires && !(await buffer.hasLine(rule.requires))) return [];
  if (rule.repeatedBy) matches = await selectRepeatedLines(lines, matches, rule.line, rule.repeatedBy);
  if (rule.keep === "first") matches.shift();
  const last = rule.keep === "last" ? matches.at(-1) : undefined;
  return (rule.keepOutliers ? await selectTypicalLines(matches) : matches).filter((line) => line !== last);
}

async function selectTypicalLines(matches: OutputLine[]): Promise<OutputLine[]> {
  const linesByWordCount = new Map<string, OutputLine[]>();
  // Counters are padded with spaces, so only words with a letter are counted.
  await forEachYielding(
    matches,
    (line) => void linesByWordCount.getOrInsert(`${line.text.match(/[A-Za-z]\S*/g)?.length}`, []).push(line),
  );
  return [...linesByWordCount.values()].filter(({ length }) => length >= MIN_TYPICAL_LINE_COUNT).flat();
}

/**
 * A key with more matches than repetitions is kept entirely: two tests can share a name, and `tail` can drop one
 * report.
 */
async function selectRepeatedLines(
  lines: readonly OutputLine[],
  matches: OutputLine[],
  pattern: RegExp,
  repeatedBy: RegExp,
): Promise<OutputLine[]> {
  const surplusByKey = new Map<string | undefined, number>();
  const addToSurplus = (key: string | undefined, delta: number): unknown =>
    surplusByKey.set(key, (surplusByKey.get(key) ?? 0) + delta);
  const keys: Array<string | undefined> = [];
  await forEachYielding(matches, ({ text }) => {
    keys.push(pattern.exec(text)?.[1]);
    addToSurplus(keys.at(-1), -1);
  });
  await forEachYielding(lines, ({ text }) => {
    const key = repeatedBy.exec(text)?.[1];
    if (key !== undefined) addToSurplus(key, 1);
  });
  return filterYielding(matches, (_line, index) => (surplusByKey.get(keys[index]) ?? -1) >= 0);
}
