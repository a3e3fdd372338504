import { forEachYielding, yieldIfDue } from "../utils/yielding.ts";
import type { WeightedTerm } from "./line-scoring.ts";
import type { Query, Term } from "./query.ts";
import type { Chunk } from "./search-index.ts";
import { mayContain } from "./trigram-filter.ts";

/** A pasted stack trace has hundreds of terms. The rarest ones identify it. */
const MAX_TERM_COUNT = 24;

export interface TermPostings extends WeightedTerm {
  /** The chunks whose filter does not exclude the term. */
  chunkIndexes: number[];
}

/** The chunks that may match a query, judged from their filters alone. */
export interface Candidates {
  /** Ordered by the highest rank that a line of the chunk can have, and then newest first. */
  chunkIndexes: number[];
  /** By chunk index: the total weight of its possible terms, or infinity if it may contain the entire query. */
  maxScores: Float64Array;
  /** The terms to score, by descending weight. */
  terms: TermPostings[];
  /** Every term of the query. */
  allTerms: TermPostings[];
}

/** The inverse document frequency. A term without a trigram passes every filter, so its frequency is unknown. */
const computeRarity = ({ hashes }: Term, matchingCount: number, chunkCount: number): number =>
  Math.log(1 + chunkCount / matchingCount) + (hashes.length > 0 ? 0 : 1);

/** `chunks` are in session order. */
export async function findCandidates(chunks: readonly Chunk[], query: Query): Promise<Candidates> {
  const allTerms = query.terms.map((term): TermPostings => ({ term, weight: 0, chunkIndexes: [] }));
  const maxScores = new Float64Array(chunks.length);
  // Reading a filter is a cache miss, so each one is tested for all terms at once.
  await forEachYielding(chunks, ({ filter }, chunkIndex) => {
    for (const { term, chunkIndexes } of allTerms) if (mayContain(filter, term.hashes)) chunkIndexes.push(chunkIndex);
    if (mayContain(filter, query.phrase.hashes)) maxScores[chunkIndex] = Number.POSITIVE_INFINITY;
  });
  const presentTerms = allTerms.filter(({ chunkIndexes }) => chunkIndexes.length > 0);
  for (const postings of presentTerms)
    postings.weight = postings.term.weight * computeRarity(postings.term, postings.chunkIndexes.length, chunks.length);
  const terms = presentTerms.sort((a, b) => b.weight - a.weight).slice(0, MAX_TERM_COUNT);
  for (const { weight, chunkIndexes } of terms)
    for (const index of chunkIndexes) (maxScores[index] as number) += weight;
  await yieldIfDue();

  // Few scores are distinct, so grouping is much faster than sorting the chunks.
  const indexesByScore = new Map<number, number[]>();
  for (let index = chunks.length - 1; index >= 0; index--)
    if (maxScores[index]) indexesByScore.getOrInsertComputed(maxScores[index] as number, () => []).push(index);
  const groups = [...indexesByScore].sort(([a], [b]) => b - a).map(([, indexes]) => indexes);
  return { chunkIndexes: groups.flat(), maxScores, terms, allTerms };
}
