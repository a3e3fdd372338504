import { filterYielding, forEachYielding } from "../../../utils/yielding.ts";
import { isBlank, type LineBuffer, type OutputLine } from "../line-buffer.ts";

/** A shorter repetition is not worth an annotation. */
const MIN_COLLAPSED_CHARS = 100;

interface Repetition {
  /** The number of lines that equal earlier ones. */
  length: number;
  /** The range of lines that `annotation` can replace. */
  start: number;
  end: number;
  annotation: string;
}

/** Collapses lines that repeat earlier lines exactly: loops, recursion, and reports that are printed twice. */
export async function collapseDuplicateLines(buffer: LineBuffer): Promise<void> {
  const lines = await filterYielding(buffer.lines, ({ text }) => !isBlank(text));
  const lastIndexByText = new Map<string, number>();
  const duplicateBlocks: OutputLine[][] = [];
  let collapsedEnd = 0;
  await forEachYielding(lines, ({ text }, index) => {
    const earlierIndex = lastIndexByText.get(text);
    lastIndexByText.set(text, index);
    if (earlierIndex === undefined) return 0;
    const { start, end, length, annotation } = findRepetition(lines, earlierIndex, index);
    const anchor = lines[start - 1] as OutputLine;
    const duplicates = lines.slice(start, end);
    const charCount = duplicates.slice(0, MIN_COLLAPSED_CHARS).reduce((sum, line) => sum + line.text.length, 0);
    if (start === collapsedEnd || anchor.annotation || charCount < MIN_COLLAPSED_CHARS) return Math.max(0, length - 1);
    anchor.annotation = annotation;
    duplicateBlocks.push(duplicates);
    collapsedEnd = end;
    return end - index - 1;
  });
  for (const duplicates of duplicateBlocks) {
    await forEachYielding(duplicates, (line) => {
      // The annotation is lossless, so it can replace captured output too.
      line.role = undefined;
      buffer.markRemoved(line, "repeated");
    });
  }
}

/** Compares the lines from `index` with those from `earlierIndex`. */
function findRepetition(lines: OutputLine[], earlierIndex: number, index: number): Repetition {
  const period = index - earlierIndex;
  let length = 0;
  while (isSameLine(lines[earlierIndex + length], lines[index + length])) length++;

  const iterationCount = Math.floor(length / period);
  const isLoop = iterationCount > 1 || (iterationCount === 1 && length === period);
  // A block that recurs later keeps its first line, which identifies it.
  let [start, end] = isLoop ? [index, index + iterationCount * period] : [index + 1, index + length];
  // A diff is collapsed entirely or not at all.
  const splitsDiff = (boundary: number): boolean => Boolean(lines[boundary - 1]?.isDiff && lines[boundary]?.isDiff);
  while (start < end && splitsDiff(start)) start = isLoop ? end : start + 1;
  while (start < end && splitsDiff(end)) end = isLoop ? start : end - 1;

  const annotation = isLoop
    ? `[last ${period === 1 ? "line" : `${period} lines`} ×${iterationCount + 1}]`
    : `[+${end - start} as above]`;
  return { length, start, end, annotation };
}

const isSameLine = (first: OutputLine | undefined, second: OutputLine | undefined): boolean =>
  first !== undefined &&
  first.text === second?.text &&
  first.taskPrefix === second.taskPrefix &&
  !first.annotation &&
  !second.annotation;
