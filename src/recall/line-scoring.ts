import type { HistoryItem } from "../session/history.ts";
import { getCallCommand, getCallPath } from "../session/tool-calls.ts";
import { isAcknowledgment } from "./item-selection.ts";
import { getMatchQuality, type Term } from "./query.ts";
import type { Chunk } from "./search-index.ts";

/** The credit for a term that is not in the line itself, by where it is. */
const TERM_CREDIT = { title: 0.6, nearbyLine: 0.45, chunk: 0.2 } as const;
const NEARBY_LINE_DISTANCE = 3;
const LONG_LINE_LENGTH = 400;
const SCORE_FACTOR = {
  /** A paragraph or minified line contains many terms by chance. */
  longLine: 0.8,
  /** A query that is a path asks for the reads and changes of that file. */
  exactPath: 1.1,
  /** A command that has the query's words says less than a line of its output that has them. */
  inexactCommand: 0.65,
  /** A summary quotes other items, and "Successfully wrote src/cart.ts" repeats its call. */
  repetition: 0.9,
  /** The query names the message's author, as in "what did the user say about retries". */
  namedRole: 1.3,
  /** `FAIL` or `deviceCode` asks for that spelling before "fail" or "device code" in prose. */
  equalSpelling: 1.2,
} as const;

/** The `lineIndex` of a match in the document's title, which precedes the first line. */
export const TITLE_LINE_INDEX = -1;

export interface WeightedTerm {
  term: Term;
  weight: number;
}

export interface LineMatch {
  chunk: Chunk;
  /** The chunk's lines. */
  lines: readonly string[];
  lineIndex: number;
  /** The index in the line of its most significant term. */
  matchIndex: number;
  /** Whether the entire query starts in this line. */
  isExact: boolean;
  score: number;
}

interface Occurrence {
  quality: number;
  matchIndex: number;
}

/** The best occurrence of `term` in each line of `text`, by line index. */
function findOccurrences({ pattern, text: termText }: Term, text: string): Map<number, Occurrence> {
  const occurrences = new Map<number, Occurrence>();
  let [lineIndex, lineStart, lineEnd] = [-1, 0, -1];
  const isSpellingSignificant = /.[A-Z_]/.test(termText);
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    for (; lineEnd < match.index; lineIndex++) {
      lineStart = lineEnd + 1;
      lineEnd = text.indexOf("\n", lineStart);
      if (lineEnd < 0) lineEnd = text.length;
    }
    const spellingFactor = match[0] === termText && isSpellingSignificant ? SCORE_FACTOR.equalSpelling : 1;
    const quality = spellingFactor * getMatchQuality(text, match.index, pattern.lastIndex);
    if (quality > (occurrences.get(lineIndex)?.quality ?? 0))
      occurrences.set(lineIndex, { quality, matchIndex: match.index - lineStart });
  }
  return occurrences;
}

function getContextCredit(occurrences: ReadonlyMap<number, Occurrence>, lineIndex: number): number {
  for (let distance = 1; distance <= NEARBY_LINE_DISTANCE; distance++) {
    const nearby = occurrences.get(lineIndex - distance) ?? occurrences.get(lineIndex + distance);
    if (nearby) return TERM_CREDIT.nearbyLine * nearby.quality;
  }
  return occurrences.size > 0 ? TERM_CREDIT.chunk : 0;
}

/** `line` is undefined for the title. */
function getLineFactor({ kind, call }: HistoryItem, line: string | undefined, isExact: boolean): number {
  const isCommand = line === undefined || (kind === "toolCall" && getCallCommand(call) !== undefined);
  if (isCommand && !isExact) return SCORE_FACTOR.inexactCommand;
  if (line === undefined) return getCallPath(call) === undefined ? 1 : SCORE_FACTOR.exactPath;
  return line.length > LONG_LINE_LENGTH ? SCORE_FACTOR.longLine : 1;
}

/**
 * Scores each line of `chunk` that contains a term. `terms` are ordered by descending weight, and `phrase` is
 * undefined if the chunk cannot contain it. Also returns the terms that occur.
 */
export function scoreLines(
  chunk: Chunk,
  text: string,
  terms: readonly WeightedTerm[],
  phrase: Term | undefined,
): { matches: LineMatch[]; foundTerms: Term[] } {
  const { title, item } = chunk.document;
  const isOperation = item.call !== undefined || item.kind === "shell";
  // Any other title, such as "user", only qualifies the matches in the text.
  const canMatchTitle = chunk.start === 0 && isOperation && !isAcknowledgment(item);
  const locateTerm = (term: Term): { occurrences: Map<number, Occurrence>; titleQuality: number } => {
    const [occurrences, titleOccurrence] = [findOccurrences(term, text), findOccurrences(term, title).get(0)];
    if (titleOccurrence && canMatchTitle) occurrences.set(TITLE_LINE_INDEX, titleOccurrence);
    return { occurrences, titleQuality: titleOccurrence?.quality ?? 0 };
  };
  const locatedTerms = terms
    .map(({ term, weight }) => ({ term, weight, ...locateTerm(term) }))
    .filter(({ occurrences, titleQuality }) => occurrences.size > 0 || titleQuality > 0);
  const phraseOccurrences = phrase && locateTerm(phrase).occurrences;
  const matchIndexes = new Map<number, number>();
  for (const occurrences of [phraseOccurrences ?? [], ...locatedTerms.map((located) => located.occurrences)])
    for (const [lineIndex, { matchIndex }] of occurrences) matchIndexes.getOrInsert(lineIndex, matchIndex);

  const lines = matchIndexes.size > 0 ? text.split("\n") : [];
  const isRoleNamed = !isOperation && locatedTerms.some(({ titleQuality }) => titleQuality >= 1);
  const isRepetition = item.kind === "summary" || isAcknowledgment(item);
  const itemFactor = isRoleNamed ? SCORE_FACTOR.namedRole : isRepetition ? SCORE_FACTOR.repetition : 1;
  const matches = [...matchIndexes].map(([lineIndex, matchIndex]) => {
    let score = 0;
    for (const { weight, occurrences, titleQuality } of locatedTerms) {
      const lineQuality = occurrences.get(lineIndex)?.quality;
      score +=
        weight * (lineQuality ?? Math.max(TERM_CREDIT.title * titleQuality, getContextCredit(occurrences, lineIndex)));
    }
    const isExact = phraseOccurrences?.has(lineIndex) ?? false;
    score *= itemFactor * getLineFactor(item, lines[lineIndex], isExact);
    return { chunk, lines, lineIndex, matchIndex, isExact, score };
  });
  return { matches, foundTerms: locatedTerms.map(({ term }) => term) };
}
