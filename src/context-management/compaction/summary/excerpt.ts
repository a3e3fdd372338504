import { formatCount } from "../../../utils/format.ts";
import type { TokenCounter } from "./input.ts";

const HEAD_RATIO = 0.7;
const MARKER_TOKENS = 16;
const MAX_ATTEMPTS = 4;

/** The start and end of `text`, in about `maxLength` characters, cut at line ends where that loses little. */
export function truncateMiddle(text: string, maxLength: number, id: string): string {
  if (text.length <= maxLength) return text;
  const headLength = Math.floor(maxLength * HEAD_RATIO);
  const head = text.slice(0, headLength).replace(/\n[^\n]{0,80}$|[\ud800-\udbff]$/, "");
  const tail = text.slice(text.length - (maxLength - headLength)).replace(/^[^\n]{0,80}\n|^[\udc00-\udfff]/, "");
  return `${head}\n[… ${formatCount(text.length - head.length - tail.length)} characters omitted; id ${id} …]\n${tail}`;
}

/** `text` if it fits in `maxTokens`; otherwise its start and end, around a marker with the recall `id`. */
export function fitText(text: string, maxTokens: number, id: string, countTokens: TokenCounter): string {
  let [excerpt, maxLength] = [text, text.length];
  // Token density varies within a text, so the first proportional estimate can be too long.
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const tokens = countTokens(excerpt);
    if (tokens <= maxTokens) break;
    maxLength = Math.max(0, Math.floor((maxLength * (maxTokens - MARKER_TOKENS)) / tokens));
    excerpt = truncateMiddle(text, maxLength, id);
  }
  return excerpt.length < text.length ? excerpt : text;
}

/** The candidates, in their order, that fit in `maxTokens`. One that does not fit is skipped. */
export function takeWithinBudget<T>(
  candidates: Iterable<T>,
  maxTokens: number,
  getTokens: (candidate: T) => number,
): T[] {
  const selected: T[] = [];
  let remainingTokens = maxTokens;
  for (const candidate of candidates) {
    if (remainingTokens < MARKER_TOKENS) break;
    const tokens = getTokens(candidate);
    if (tokens > remainingTokens) continue;
    remainingTokens -= tokens;
    selected.push(candidate);
  }
  return selected;
}

/** A code fence that is longer than any run of backticks in `text`. */
export function formatCodeBlock(text: string): string {
  const longestRun = (text.match(/`{3,}/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}\n${text}\n${fence}`;
}
