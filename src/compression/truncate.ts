import { forEachYielding } from "../utils/yielding.ts";
import { ERROR_WORD_PATTERN, hasErrorIndicator, WARNING_WORD_PATTERN } from "./filters/severity.ts";
import { splitLines } from "./split-lines.ts";

/** Fractions of `maxChars`. The remainder covers the notices and the error of the token estimate. */
const TAIL_RATIO = 0.7;
const EARLY_LINES_RATIO = 0.1;
const CONTEXT_LINE_COUNT = 3;
const GAP_MARKER = "[…]";

/** Bounds the cost of classifying a line and of sorting the candidates. */
const MAX_CLASSIFIED_CHARS = 500;
const MAX_CANDIDATE_COUNT = 5000;
const MAX_CANDIDATES_PER_TEMPLATE = 100;
/** A template is rare up to this many lines. Rare lines are anomalies only up to this fraction of all lines. */
const MAX_RARE_LINE_COUNT = 3;
const MAX_ANOMALY_RATIO = 0.05;

/** Captures the severity label of `file:1:2: label: message` or `file(1,2): label C123: message`, in any language. */
const SEVERITY_LABEL_PATTERN = /^\S+?[:(]\d[\d:,]*\)? ?[:：] ?([^\d:：]{1,40}?)(?: [A-Z]+\d+)? ?[:：]/;
const NOTE_LABEL_PATTERN = /^(?:note|remark|info|help)$/i;
/** Quoted identifiers, paths, and words that contain a digit. */
const VARIABLE_TEXT_PATTERN = /[`'"‘“„«»「][^`'"’”“«»」]*[`'"’”“«»」]|(?<![\w./-])[A-Za-z_-]*[\d./][\w./-]*/g;

export interface TruncationResult {
  text: string;
  removedLineCount: number;
}

interface ClassifiedLine {
  index: number;
  text: string;
  label: string | undefined;
  template: string;
  /** The number of earlier lines with the same template. */
  occurrence: number;
}

/**
 * Truncates `text` to less than `maxChars`, keeping its tail and the most important earlier lines. Returns undefined
 * if no earlier line is important, in which case pi's own truncation is equivalent.
 */
export async function truncateKeepingErrors(text: string, maxChars: number): Promise<TruncationResult | undefined> {
  const tailStart = text.indexOf("\n", text.length - maxChars * TAIL_RATIO);
  if (tailStart < 0 || text.length < maxChars * TAIL_RATIO) return undefined;

  const earlyLines = await splitLines(text.slice(0, tailStart));
  const keptIndexes = new Set<number>();
  let remainingChars = maxChars * EARLY_LINES_RATIO;
  for (const start of await rankImportantLines(earlyLines)) {
    for (const [offset, line] of earlyLines.slice(start, start + 1 + CONTEXT_LINE_COUNT).entries()) {
      const index = start + offset;
      if (keptIndexes.has(index)) continue;
      const charCount = line.length + 1 + (keptIndexes.has(index - 1) ? 0 : GAP_MARKER.length + 1);
      if (charCount > remainingChars) break;
      keptIndexes.add(index);
      remainingChars -= charCount;
    }
  }
  if (keptIndexes.size === 0) return undefined;

  const keptLines = [...keptIndexes]
    .sort((first, second) => first - second)
    .map((index) => (index === 0 || keptIndexes.has(index - 1) ? "" : `${GAP_MARKER}\n`) + earlyLines[index]);
  return {
    text: `${keptLines.join("\n")}\n${GAP_MARKER}${text.slice(tailStart)}`,
    removedLineCount: earlyLines.length - keptIndexes.size,
  };
}

/**
 * Returns the indexes of errors, then of lines that deviate from a repetitive output, then of warnings. Frequency
 * identifies an error in a language that no pattern covers. In each class, distinct messages precede repetitions.
 */
async function rankImportantLines(texts: string[]): Promise<number[]> {
  const templateCounts = new Map<string, number>();
  const labelCounts = new Map<string, number>();
  const lines: ClassifiedLine[] = [];
  await forEachYielding(texts, (fullText, index) => {
    const text = fullText.slice(0, MAX_CLASSIFIED_CHARS);
    const template = text.replace(VARIABLE_TEXT_PATTERN, "");
    const label = SEVERITY_LABEL_PATTERN.exec(text)?.[1];
    const occurrence = incrementCount(templateCounts, template);
    if (label) incrementCount(labelCounts, label);
    if (occurrence < MAX_CANDIDATES_PER_TEMPLATE) lines.push({ index, text, label, template, occurrence });
  });

  const maxLabelCount = labelCounts.values().reduce((max, count) => Math.max(max, count), 0);
  const isError = ({ text, label }: ClassifiedLine): boolean => {
    if (label === undefined) return ERROR_WORD_PATTERN.test(text) || text.includes(": *** ");
    if (WARNING_WORD_PATTERN.test(label) || NOTE_LABEL_PATTERN.test(label)) return false;
    return ERROR_WORD_PATTERN.test(label) || labelCounts.get(label) !== maxLabelCount;
  };
  const [errors, anomalies, warnings]: [ClassifiedLine[], ClassifiedLine[], ClassifiedLine[]] = [[], [], []];
  await forEachYielding(lines, (line) => {
    const isRare = (templateCounts.get(line.template) ?? 0) <= MAX_RARE_LINE_COUNT && /^\S/.test(line.text);
    if (isError(line)) errors.push(line);
    else if (hasErrorIndicator(line.text)) warnings.push(line);
    else if (isRare) anomalies.push(line);
  });
  const isRepetitive = anomalies.length <= texts.length * MAX_ANOMALY_RATIO;
  return [errors, isRepetitive ? anomalies : [], warnings].flatMap((candidates) =>
    candidates
      .slice(0, MAX_CANDIDATE_COUNT)
      .sort((first, second) => first.occurrence - second.occurrence)
      .map(({ index }) => index),
  );
}

/** Returns the count of `key` before the increment. */
function incrementCount(counts: Map<string, number>, key: string): number {
  const count = counts.get(key) ?? 0;
  counts.set(key, count + 1);
  return count;
}
