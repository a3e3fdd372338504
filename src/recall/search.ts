import type { HistoryItem } from "../session/history.ts";
import { yieldIfDue } from "../utils/yielding.ts";
import type { Archive } from "./archive.ts";
import { findCandidates, type TermPostings } from "./candidates.ts";
import { type LineMatch, scoreLines, TITLE_LINE_INDEX } from "./line-scoring.ts";
import { formatOrigin } from "./origin.ts";
import { parseQuery, type Query, type Term } from "./query.ts";
import { type Chunk, getChunkText, getDocument, getHistoryChunks } from "./search-index.ts";
import { mayContain } from "./trigram-filter.ts";

/**
 * Chunks are read best first, so the limits bound the cost of a common word without losing a better match. The limit
 * per item keeps one long log from hiding the other items.
 */
const HISTORY_LIMITS: ChunkLimits = { maxChunkCount: 200, maxChunkCountPerItem: 20 };
const ITEM_LIMITS: ChunkLimits = {
  maxChunkCount: Number.POSITIVE_INFINITY,
  maxChunkCountPerItem: Number.POSITIVE_INFINITY,
};
/** A match is omitted below this fraction of the best score in the search, and in its item. */
const MIN_SCORE_RATIO = 0.35;
const MIN_ITEM_SCORE_RATIO = 0.7;

export interface SearchHit {
  item: HistoryItem;
  /** Best first. */
  matches: LineMatch[];
  /** The other items that have the same best lines. */
  mergedItems: HistoryItem[];
}

export interface SearchResult {
  /** Best first, and newest first among equals. */
  hits: SearchHit[];
  /** The query's words that occur nowhere. */
  missingWords: string[];
  /** Whether matches of equal or lower rank were left unread. */
  isTruncated: boolean;
}

const compareChunks = (a: Chunk, b: Chunk): number =>
  b.document.item.index - a.document.item.index || a.start - b.start;

const compareRank = (a: LineMatch, b: LineMatch): number => Number(b.isExact) - Number(a.isExact) || b.score - a.score;

const compareMatches = (a: LineMatch, b: LineMatch): number =>
  compareRank(a, b) || compareChunks(a.chunk, b.chunk) || a.lineIndex - b.lineIndex;

export const getLineNumber = ({ chunk, lineIndex }: LineMatch): number => chunk.lineNumber + lineIndex;

/** Keeps the matches that are close to the item's best, and one per line. The order is preserved. */
function selectItemMatches(matches: readonly LineMatch[]): LineMatch[] {
  const minScore = MIN_ITEM_SCORE_RATIO * matches.reduce((maxScore, { score }) => Math.max(maxScore, score), 0);
  const matchesByLine = new Map<number, LineMatch>();
  for (const match of matches)
    if (match.isExact || match.score >= minScore) matchesByLine.getOrInsert(getLineNumber(match), match);
  return [...matchesByLine.values()];
}

/** Removes the hit in a call's arguments if the origin of its result's hit contains the entire query too. */
function removeRedundantCalls(hits: readonly SearchHit[]): SearchHit[] {
  const isTitleMatch = ({ lineIndex, isExact }: LineMatch): boolean => isExact && lineIndex === TITLE_LINE_INDEX;
  const resultHits = hits.filter(({ item, matches }) => item.kind === "toolResult" && matches.some(isTitleMatch));
  const redundantCalls = new Set(resultHits.map(({ item }) => item.counterpart));
  return hits.filter(({ item }) => !redundantCalls.has(item));
}

/** Merges each hit whose best lines all occur in hits that rank before it. */
async function mergeEqualHits(hits: readonly SearchHit[], cwd: string): Promise<SearchHit[]> {
  const hitsByLine = new Map<string, SearchHit>();
  const distinctHits: SearchHit[] = [];
  for (const hit of hits) {
    await yieldIfDue();
    const bestLines = hit.matches
      .filter((match) => compareRank(match, getBestMatch(hit)) === 0)
      .map(({ lines, lineIndex }) => lines[lineIndex]?.trim() ?? formatOrigin(hit.item, cwd));
    const equalHit = bestLines.every((line) => hitsByLine.has(line)) && hitsByLine.get(bestLines[0] ?? "");
    if (equalHit) equalHit.mergedItems.push(hit.item);
    else distinctHits.push(hit);
    for (const line of bestLines) hitsByLine.getOrInsert(line, hit);
  }
  return distinctHits;
}

export const getBestMatch = ({ matches }: SearchHit): LineMatch => matches[0] as LineMatch;

interface ChunkLimits {
  maxChunkCount: number;
  maxChunkCountPerItem: number;
}

/** Reads the candidates best first, until the rest score too low or `limits` are reached. */
async function findMatches(
  archive: Archive,
  chunks: readonly Chunk[],
  query: Query,
  limits: ChunkLimits,
): Promise<Omit<SearchResult, "hits"> & { matchesByItem: Map<HistoryItem, LineMatch[]> }> {
  const { chunkIndexes, maxScores, terms, allTerms } = await findCandidates(chunks, query);
  const chunkMatchesByItem = new Map<HistoryItem, LineMatch[][]>();
  const isChunkRead = new Uint8Array(chunks.length);
  const foundTerms = new Set<Term>();
  let [bestScore, matchingChunkCount, isTruncated] = [0, 0, false];
  for (const chunkIndex of chunkIndexes) {
    const [chunk, maxScore] = [chunks[chunkIndex] as Chunk, maxScores[chunkIndex] as number];
    const { item } = chunk.document;
    if (maxScore < MIN_SCORE_RATIO * bestScore) break;
    const isItemFull = chunkMatchesByItem.get(item)?.length === limits.maxChunkCountPerItem;
    isTruncated ||= isItemFull || matchingChunkCount === limits.maxChunkCount;
    if (matchingChunkCount === limits.maxChunkCount) break;
    if (isItemFull) continue;
    await yieldIfDue();
    const text = getChunkText(await archive.loadText(item), chunk);
    const chunkTerms = terms.filter(({ term }) => mayContain(chunk.filter, term.hashes));
    const scored = scoreLines(chunk, text, chunkTerms, Number.isFinite(maxScore) ? undefined : query.phrase);
    isChunkRead[chunkIndex] = 1;
    for (const term of scored.foundTerms) foundTerms.add(term);
    if (scored.matches.length === 0) continue;
    matchingChunkCount++;
    chunkMatchesByItem.getOrInsert(item, []).push(scored.matches);
    bestScore = Math.max(bestScore, ...scored.matches.map(({ score }) => score));
  }
  const isRelevant = ({ isExact, score }: LineMatch): boolean => isExact || score >= MIN_SCORE_RATIO * bestScore;
  const isMissing = (postings: TermPostings): boolean =>
    postings.chunkIndexes.every(
      (index) => isChunkRead[index] && terms.includes(postings) && !foundTerms.has(postings.term),
    );
  return {
    matchesByItem: new Map(
      chunkMatchesByItem.entries().map(([item, matches]) => [item, matches.flat().filter(isRelevant)]),
    ),
    missingWords: allTerms
      .filter((postings) => postings.term.isTypedWord && isMissing(postings))
      .map(({ term }) => term.text),
    isTruncated,
  };
}

/** Ranks the items of the whole history. */
export async function searchHistory(archive: Archive, queryText: string): Promise<SearchResult> {
  const query = parseQuery(queryText);
  const { matchesByItem, ...coverage } = await findMatches(
    archive,
    await getHistoryChunks(archive),
    query,
    HISTORY_LIMITS,
  );
  const hits: SearchHit[] = [];
  for (const [item, matches] of matchesByItem) {
    await yieldIfDue();
    if (matches.length > 0)
      hits.push({ item, matches: selectItemMatches(matches.sort(compareMatches)), mergedItems: [] });
  }
  hits.sort((a, b) => compareMatches(getBestMatch(a), getBestMatch(b)));
  return { hits: await mergeEqualHits(removeRedundantCalls(hits), archive.history.cwd), ...coverage };
}

/** The ascending numbers of the lines of `item` that match best. */
export async function searchItem(archive: Archive, item: HistoryItem, queryText: string): Promise<Uint32Array> {
  const query = parseQuery(queryText);
  const { matchesByItem } = await findMatches(archive, (await getDocument(archive, item)).chunks, query, ITEM_LIMITS);
  const matches = matchesByItem.get(item)?.filter(({ lineIndex }) => lineIndex !== TITLE_LINE_INDEX) ?? [];
  return Uint32Array.from(selectItemMatches(matches), getLineNumber).sort();
}
