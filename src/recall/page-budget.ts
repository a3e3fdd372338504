import { estimateTextTokens } from "../accounting/estimate.ts";
import { getTokenLimit, type WindowUsage } from "../accounting/window-usage.ts";

/** About pi's own 50 KB limit for a tool result. A larger page would be paid for in every later request. */
const MAX_PAGE_TOKENS = 20_000;
/** At pi's compaction threshold, a turn's pages may still use this much of the reserve, so that the model proceeds. */
const MIN_TURN_TOKENS = 1000;
/** Enough for a header, a line and the continuation hint. */
const MIN_PAGE_TOKENS = 120;
/** Assumed if the model declares no context window. */
const DEFAULT_FREE_TOKENS = 8000;
const BYTES_PER_TOKEN = 4;

/** The size of one page. Half of the free tokens are left for the response, other tools and estimation error. */
export function computePageTokens(usage: WindowUsage, parallelCallCount: number): number {
  const { tokens, contextWindow } = usage;
  const freeTokens = contextWindow > 0 ? getTokenLimit(usage) - tokens : DEFAULT_FREE_TOKENS;
  const turnTokens = Math.max(freeTokens / 2, Math.min(MIN_TURN_TOKENS, (contextWindow - tokens) / 4));
  return Math.floor(Math.max(MIN_PAGE_TOKENS, Math.min(MAX_PAGE_TOKENS, turnTokens / parallelCallCount)));
}

/** The larger of our estimate and pi's, which decides on compaction and counts padding in full. */
export const estimatePageTokens = (text: string): number =>
  Math.max(estimateTextTokens(text), Buffer.byteLength(text) / BYTES_PER_TOKEN);

/** The longest prefix of `line` that has about `maxTokens`. It never ends inside a surrogate pair, and is not empty. */
export function truncateToTokens(line: string, maxTokens: number): string {
  let length = Math.min(line.length, Math.max(2, Math.floor(maxTokens * BYTES_PER_TOKEN)));
  while (length > 2 && estimatePageTokens(line.slice(0, length)) > maxTokens) length = Math.ceil(length * 0.9) - 1;
  return line.slice(0, length < line.length && (line.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);
}
