/** One line of a file, with the history indexes that rank it and tell whether it is still current. */
export interface KnownLine {
  text: string;
  /** The index of the latest history item that showed or wrote it. */
  seenIndex: number;
  /** The index of the latest edit or write that produced it, or -1. */
  editedIndex: number;
}

/** Consecutive lines of a file. */
export interface Fragment {
  /** 1-based. Undefined if the session does not show where the fragment is. */
  startLine: number | undefined;
  /** False once an edit at an unknown position has changed the line count. */
  isPositionExact: boolean;
  lines: KnownLine[];
}

export interface Replacement {
  oldText: string;
  newText: string;
}

/** Shorter lines, such as `}`, are too common to identify a position. */
const MIN_DISTINCTIVE_LENGTH = 12;
const MAX_FRAGMENT_COUNT = 80;
const MAX_DISPOSABLE_LINE_COUNT = 30;

export const createLines = (text: string, seenIndex: number, editedIndex = -1): KnownLine[] =>
  text.split(/\r?\n/).map((line) => ({ text: line, seenIndex, editedIndex }));

export const joinLines = (lines: readonly KnownLine[]): string => lines.map(({ text }) => text).join("\n");

export const getEndLine = ({ startLine = 0, lines }: Fragment): number => startLine + lines.length - 1;

export const sliceFragment = (
  { startLine, isPositionExact, lines }: Fragment,
  start: number,
  end?: number,
): Fragment => ({
  startLine: startLine === undefined ? undefined : startLine + start,
  isPositionExact,
  lines: lines.slice(start, end),
});

/** The maximal runs of lines that satisfy `predicate`. */
export function splitFragment(fragment: Fragment, predicate: (line: KnownLine, index: number) => boolean): Fragment[] {
  const runs: Fragment[] = [];
  let start = 0;
  for (let index = 0; index <= fragment.lines.length; index++) {
    const line = fragment.lines[index];
    if (line && predicate(line, index)) continue;
    if (index > start) runs.push(sliceFragment(fragment, start, index));
    start = index + 1;
  }
  return runs;
}

/** pi's edit tool also matches text that differs in typographic quotes, dashes and spaces. */
const normalizeLine = (line: string): string =>
  /^[\t -~]*$/.test(line)
    ? line.trim()
    : line
        .normalize("NFKC")
        .replace(/[‘-‛]/g, "'")
        .replace(/[“-‟]/g, '"')
        .replace(/[‐-―−]/g, "-")
        .trim();

/**
 * Returns a function that removes from a fragment the lines that may be part of `text`, whose position is unknown:
 * each distinctive line that occurs in it, and the short lines that occur in it next to those or to an end.
 */
function createOverlapRemover(text: string): (fragment: Fragment) => Fragment[] {
  const textLines = text.split("\n").map(normalizeLine);
  const lineSet = new Set(textLines);
  // The first and last line of an `oldText` can be partial.
  const partialLines = [textLines[0] ?? "", textLines.at(-1) ?? ""].filter(
    (line) => line.length >= MIN_DISTINCTIVE_LENGTH,
  );
  return (fragment) => {
    const trimmedLines = fragment.lines.map((line) => normalizeLine(line.text));
    const isInText = trimmedLines.map((line) => lineSet.has(line));
    const isRemoved = trimmedLines.map(
      (line, index) =>
        line.length >= MIN_DISTINCTIVE_LENGTH &&
        (isInText[index] || partialLines.some((partialLine) => line.includes(partialLine))),
    );
    // Any part of a line can continue beyond an end of the fragment.
    const [firstTextLine, lastTextLine] = [textLines[0], textLines.at(-1)];
    if (textLines.length > 1 && firstTextLine && trimmedLines.at(-1)?.endsWith(firstTextLine))
      isRemoved[isRemoved.length - 1] = true;
    if (textLines.length > 1 && lastTextLine && trimmedLines[0]?.startsWith(lastTextLine)) isRemoved[0] = true;
    for (let index = 0; index < isRemoved.length; index++)
      isRemoved[index] ||= Boolean(isInText[index] && (isRemoved[index - 1] ?? true));
    for (let index = isRemoved.length - 1; index >= 0; index--)
      isRemoved[index] ||= Boolean(isInText[index] && (isRemoved[index + 1] ?? true));
    return isRemoved.includes(true) ? splitFragment(fragment, (_line, index) => !isRemoved[index]) : [fragment];
  };
}

/** Whether `a` and `b` have different text at a line number that both cover exactly. */
export function hasConflict(a: Fragment, b: Fragment): boolean {
  if (!a.isPositionExact || !b.isPositionExact) return false;
  const offset = (a.startLine ?? 0) - (b.startLine ?? 0);
  return a.lines.some(({ text }, index) => (b.lines[index + offset]?.text ?? text) !== text);
}

/** Each operation on a file compares its text with every fragment, so their number is limited to the newest. */
export function limitFragments(fragments: Fragment[]): Fragment[] {
  if (fragments.length <= MAX_FRAGMENT_COUNT) return fragments;
  const getSeenIndex = ({ lines }: Fragment): number =>
    lines.reduce((max, { seenIndex }) => Math.max(max, seenIndex), 0);
  const newest = new Set(
    fragments.toSorted((a, b) => getSeenIndex(b) - getSeenIndex(a)).slice(0, MAX_FRAGMENT_COUNT / 2),
  );
  return fragments.filter((fragment) => newest.has(fragment) || fragment.lines.length > MAX_DISPOSABLE_LINE_COUNT);
}

/** Adds `view`, which is newer than `fragments`. The result is ordered by position, and adjacent fragments are joined. */
export function mergeFragment(fragments: readonly Fragment[], view: Fragment): Fragment[] {
  const removeOverlap = createOverlapRemover(joinLines(view.lines));
  const remainders = fragments.flatMap((fragment) => {
    if (!fragment.isPositionExact || !view.isPositionExact) return removeOverlap(fragment);
    const offset = (fragment.startLine ?? 0) - (view.startLine ?? 0);
    return splitFragment(fragment, (line, index) => {
      const viewLine = view.lines[index + offset];
      if (viewLine) viewLine.editedIndex = line.editedIndex;
      return !viewLine;
    });
  });
  const merged: Fragment[] = [];
  const getPosition = ({ startLine }: Fragment): number => startLine ?? Number.MAX_SAFE_INTEGER;
  for (const fragment of [...remainders, view].sort((a, b) => getPosition(a) - getPosition(b))) {
    const previous = merged.at(-1);
    if (previous?.isPositionExact && fragment.isPositionExact && getEndLine(previous) + 1 === fragment.startLine)
      previous.lines = previous.lines.concat(fragment.lines);
    else merged.push(fragment);
  }
  return merged;
}

/** The indexes of the first and last line of `fragment` that `text` covers, and the text before and after it on them. */
export function locateText(
  fragment: Fragment,
  text: string,
): { firstIndex: number; lastIndex: number; prefix: string; suffix: string } | undefined {
  const fragmentText = joinLines(fragment.lines);
  const offset = fragmentText.indexOf(text);
  if (offset < 0) return undefined;
  const precedingLines = fragmentText.slice(0, offset).split("\n");
  const firstIndex = precedingLines.length - 1;
  const lastIndex = firstIndex + text.split("\n").length - 1;
  const suffix = fragmentText.slice(offset + text.length).split("\n", 1)[0] ?? "";
  return { firstIndex, lastIndex, prefix: precedingLines.at(-1) ?? "", suffix };
}

function applyReplacement(
  fragments: readonly Fragment[],
  { oldText, newText }: Replacement,
  itemIndex: number,
): Fragment[] {
  const addedLineCount = newText.split("\n").length - oldText.split("\n").length;
  const removeOverlap = createOverlapRemover(oldText);
  const target = fragments.find((fragment) => fragment.isPositionExact && locateText(fragment, oldText));
  return fragments.flatMap((fragment): Fragment[] => {
    const { startLine = 0, isPositionExact, lines } = fragment;
    if (target && target !== fragment && isPositionExact)
      return [startLine > (target.startLine ?? 0) ? { ...fragment, startLine: startLine + addedLineCount } : fragment];
    const location = locateText(fragment, oldText);
    if (location) {
      const { firstIndex, lastIndex, prefix, suffix } = location;
      const newLines = createLines(prefix + newText + suffix, itemIndex, itemIndex);
      return [{ ...fragment, lines: lines.slice(0, firstIndex).concat(newLines, lines.slice(lastIndex + 1)) }];
    }
    return removeOverlap(fragment).map((run) => ({
      ...run,
      isPositionExact: isPositionExact && (addedLineCount === 0 || run.startLine === 1),
    }));
  });
}

/**
 * Applies the replacements of one successful edit, each of whose `oldText` was unique in the file. For a replacement
 * that no fragment contains, `unplaced` has its `newText` as a fragment without a position.
 */
export function applyReplacements(
  fragments: readonly Fragment[],
  replacements: readonly Replacement[],
  itemIndex: number,
): { fragments: Fragment[]; unplaced: Fragment[] } {
  const knownText = fragments.map(({ lines }) => joinLines(lines)).join("\0");
  // pi matches against the original text. In this order, unplaced and then last to first, no `oldText` is found in text that the edit has inserted.
  const orderedReplacements = replacements
    .map((replacement) => ({ ...replacement, offset: knownText.indexOf(replacement.oldText) }))
    .sort((a, b) => Number(b.offset < 0) - Number(a.offset < 0) || b.offset - a.offset);
  return {
    fragments: orderedReplacements.reduce(
      (current, replacement) => applyReplacement(current, replacement, itemIndex),
      [...fragments],
    ),
    unplaced: orderedReplacements
      .filter(({ offset }) => offset < 0)
      .map(({ newText }) => ({
        startLine: undefined,
        isPositionExact: false,
        lines: createLines(newText, itemIndex, itemIndex),
      })),
  };
}
