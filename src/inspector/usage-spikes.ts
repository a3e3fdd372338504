import { sumTokens } from "../accounting/allocation.ts";
import type { RequestRecord } from "../accounting/branch-state.ts";
import { getPromptGrowths } from "../accounting/forecast.ts";
import type { MessagePart } from "../accounting/parts.ts";
import { formatTokens, truncateLabel } from "../utils/format.ts";
import { removeMcpPrefix } from "./groups.ts";

export interface UsageSpike {
  requestIndex: number;
  tokens: number;
}

const MAX_THRESHOLD_TOKENS = 2000;
const THRESHOLD_WINDOW_RATIO = 0.02;
/** Below this ratio of a spike, the new messages do not explain it. */
const MIN_EXPLAINED_RATIO = 0.25;
/** From this ratio of a spike on, one item is named as its only cause. */
const MIN_SOLE_CAUSE_RATIO = 0.9;
/** Otherwise the largest items are listed, down to this ratio of the first. */
const MIN_LISTED_RATIO = 0.1;
const MAX_LISTED_COUNT = 4;

/** The requests whose prompt grew by at least 2,000 tokens, or by 2% of a smaller window. Largest first. */
export function findUsageSpikes(requests: readonly RequestRecord[], contextWindow: number): UsageSpike[] {
  const minTokens = Math.min(MAX_THRESHOLD_TOKENS, contextWindow * THRESHOLD_WINDOW_RATIO || MAX_THRESHOLD_TOKENS);
  return getPromptGrowths(requests)
    .map((tokens = 0, requestIndex) => ({ requestIndex, tokens }))
    .filter(({ tokens }) => tokens >= minTokens)
    .sort((a, b) => b.tokens - a.tokens);
}

const getUnprunedTokens = (parts: readonly MessagePart[]): number =>
  sumTokens(parts.map((part) => part.pruned?.original ?? part));

/** Names what added `spikeTokens` to `request`. Where several items did, each label has its own token count. */
export function formatSpikeCause({ addedParts }: RequestRecord, spikeTokens: number): string {
  const causes = [...Map.groupBy(addedParts, (part) => part.call ?? part).values()]
    .map((parts) => ({ label: parts[0]?.label ?? "", tokens: getUnprunedTokens(parts) }))
    .sort((a, b) => b.tokens - a.tokens);
  const [largest] = causes;
  if (!largest || sumTokens(causes) < MIN_EXPLAINED_RATIO * spikeTokens)
    return "a change to the prompt, the tools or earlier messages";
  const resultCount = addedParts.filter(({ kind }) => kind === "toolResult").length;
  if (resultCount <= 1 && largest.tokens >= MIN_SOLE_CAUSE_RATIO * spikeTokens) return largest.label;
  const causeText = causes
    .filter(({ tokens }) => tokens >= MIN_LISTED_RATIO * largest.tokens)
    .slice(0, MAX_LISTED_COUNT)
    .map(({ label, tokens }) => `${truncateLabel(removeMcpPrefix(label))} ~${formatTokens(tokens)}`)
    .join(", ");
  return resultCount > 1 ? `${resultCount} parallel calls: ${causeText}` : causeText;
}
