import type { HistoryItem } from "../session/history.ts";
import { extractFailureLines, getOutcome } from "../session/outcome.ts";
import { stripEscapeSequences } from "../ui/sanitize.ts";
import { truncateText } from "../utils/format.ts";
import type { Archive } from "./archive.ts";
import { isAcknowledgment } from "./item-selection.ts";
import { type LineMatch, TITLE_LINE_INDEX } from "./line-scoring.ts";
import { getBestMatch, getLineNumber, type SearchHit } from "./search.ts";

const MAX_EXCERPT_LENGTH = 320;
/** The characters before the match in an excerpt of a long line. */
const EXCERPT_LEAD_LENGTH = 100;
const PREVIEW_LINE_COUNT = 3;
const MAX_PREVIEW_SCAN_LENGTH = 64 * 1024;
/** In order of usefulness: an error or a declaration is usually followed by its details. */
const CONTEXT_LINE_OFFSETS = [1, -1, 2, 3];

/** The headings in the text of an edit call. */
const [OLD_TEXT_HEADING, NEW_TEXT_HEADING] = ["--- oldText", "+++ newText"];

/** A line of a hit, or the part of a long line around its match. */
export interface Excerpt {
  lineNumber: number;
  /** Counted from 1. */
  column: number;
  text: string;
  isMatch: boolean;
  /** The index of the match in `text`. */
  matchIndex?: number;
}

function createLineExcerpt(match: LineMatch, lineOffset: number): Excerpt {
  const { chunk, lines, lineIndex, matchIndex } = match;
  const line = (lines[lineIndex + lineOffset] ?? "").replace(/\r$/, "");
  const maxStart = line.length - MAX_EXCERPT_LENGTH;
  const start = lineOffset === 0 ? Math.max(0, Math.min(maxStart, matchIndex - EXCERPT_LEAD_LENGTH)) : 0;
  const column = start + (lineIndex + lineOffset === 0 ? chunk.column : 1);
  const text = line.slice(start, start + MAX_EXCERPT_LENGTH).replace(/^\p{Cs}|\p{Cs}$/gu, "");
  return {
    lineNumber: getLineNumber(match) + lineOffset,
    column,
    text: `${column > 1 ? "…" : ""}${text}${start < maxStart ? "…" : ""}`,
    isMatch: lineOffset === 0,
    matchIndex: matchIndex - start + (column > 1 ? 1 : 0),
  };
}

/** The lines that describe `item` without a query: those that explain its failure, or else its first ones. */
export function createPreviewExcerpts(archive: Archive, item: HistoryItem, maxLineCount: number): Excerpt[] {
  const hasFailed = getOutcome(item).failed;
  const text = stripEscapeSequences(archive.getText(item).slice(0, hasFailed ? MAX_PREVIEW_SCAN_LENGTH : 2000));
  const lines = text.split(/\r?\n/);
  const newTextIndex = lines.indexOf(NEW_TEXT_HEADING);
  const lineIndexes = hasFailed
    ? extractFailureLines(text, maxLineCount).map((failure) =>
        lines.findIndex((line) => line.includes(failure.slice(0, -1))),
      )
    : [...lines.keys()].filter((index) => /[\p{L}\p{N}]/u.test(lines[index] ?? "") && index > newTextIndex);
  return lineIndexes
    .filter((index) => index >= 0)
    .slice(0, maxLineCount)
    .map((index) => ({
      lineNumber: index + 1,
      column: 1,
      text: truncateText(lines[index] ?? "", 160),
      isMatch: false,
    }));
}

const getLineMatches = ({ matches }: SearchHit): LineMatch[] =>
  matches.filter(({ lineIndex }) => lineIndex !== TITLE_LINE_INDEX);

/** The hit's distinct matching lines, best first. If only its origin matches, a preview replaces them. */
export function createMatchExcerpts(archive: Archive, hit: SearchHit): Excerpt[] {
  const lineMatches = getLineMatches(hit);
  const [bestLineMatch] = lineMatches;
  if (!bestLineMatch || bestLineMatch.isExact !== getBestMatch(hit).isExact)
    return createPreviewExcerpts(archive, hit.item, PREVIEW_LINE_COUNT);
  const excerptsByText = new Map<string, Excerpt>();
  for (const match of lineMatches) {
    const excerpt = createLineExcerpt(match, 0);
    excerptsByText.getOrInsert(excerpt.text.trim(), excerpt);
  }
  return [...excerptsByText.values()];
}

/** The non-empty lines around the hit's best line. */
export function createContextExcerpts(hit: SearchHit): Excerpt[] {
  const match = getBestMatch(hit);
  if (match.lineIndex === TITLE_LINE_INDEX) return [];
  return CONTEXT_LINE_OFFSETS.filter((offset) => match.lines[match.lineIndex + offset]?.trim()).map((offset) =>
    createLineExcerpt(match, offset),
  );
}

/** The numbers of the lines that `item` removed from a file, if it is a successful edit. */
export function findReplacedLineNumbers(archive: Archive, item: HistoryItem): Set<number> {
  if (item.call?.name !== "edit" || !item.counterpart || !isAcknowledgment(item.counterpart)) return new Set();
  const oldLines = new Map<number, string>();
  const newLines = new Set<string>();
  let isOldText = false;
  for (const [index, line] of archive.getText(item).split("\n").entries()) {
    if (line === OLD_TEXT_HEADING || line === NEW_TEXT_HEADING) isOldText = line === OLD_TEXT_HEADING;
    else if (isOldText) oldLines.set(index + 1, line);
    else newLines.add(line);
  }
  return new Set(oldLines.keys().filter((lineNumber) => !newLines.has(oldLines.get(lineNumber) as string)));
}
