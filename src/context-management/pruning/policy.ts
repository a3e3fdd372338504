import { sumBy } from "../../accounting/allocation.ts";
import { getTokenLimit, hasCompactionThreshold, type WindowUsage } from "../../accounting/window-usage.ts";
import type { AssistantMessage, CompactionReason, HostEntry } from "../../host/types.ts";
import { getEntryMessage } from "../../session/history.ts";
import type { PruneCandidate } from "./plan.ts";

type Saving = Pick<PruneCandidate, "reason" | "savedTokens">;

export type AutoPruneDecision<Candidate> =
  | { reason: "supersededSuffices" | "allCandidates"; candidates: Candidate[] }
  | { reason: "noThreshold" | "savingTooSmall" | "stillAboveLimit"; candidates?: undefined };

/** Each prune costs the cache and the model's thinking, so an automatic one must free this ratio of the window. */
const MIN_SAVED_WINDOW_RATIO = 1 / 5;

/**
 * The effective `pruning.keepRecentTokens`. It is a quarter of the token limit where the default is over half of that
 * limit, or where the user's value leaves nothing to prune below it.
 */
export function resolveKeepRecentTokens(configuredTokens: number, isDefault: boolean, usage: WindowUsage): number {
  const tokenLimit = getTokenLimit(usage);
  const isTooLarge = tokenLimit > 0 && configuredTokens > (isDefault ? tokenLimit / 2 : tokenLimit);
  return isTooLarge ? Math.floor(tokenLimit / 4) : configuredTokens;
}

export const isAboveCompactionThreshold = (usage: WindowUsage): boolean =>
  hasCompactionThreshold(usage) && usage.tokens > getTokenLimit(usage);

/** After any other response, pi may start a compaction in order to retry the request. */
export const isCompleteResponse = ({ stopReason }: AssistantMessage): boolean =>
  stopReason === "stop" || stopReason === "toolUse";

/**
 * Whether a prune can replace a compaction. pi also reports an overflow if a complete response's usage exceeds the
 * window; cancelling any other overflow compaction would abandon its retry.
 */
export function canReplaceCompaction(reason: CompactionReason, entries: readonly HostEntry[]): boolean {
  if (reason !== "overflow") return reason === "threshold";
  const response = entries.map(getEntryMessage).findLast((message) => message?.role === "assistant");
  return response !== undefined && isCompleteResponse(response);
}

/** What `pruning.auto` prunes once a compaction is due. */
export function decideAutoPrune<Candidate extends Saving>(
  candidates: Candidate[],
  usage: WindowUsage,
): AutoPruneDecision<Candidate> {
  if (!hasCompactionThreshold(usage)) return { reason: "noThreshold" };
  const sumTokens = (savings: readonly Saving[]): number => sumBy(savings, ({ savedTokens }) => savedTokens);
  const minSavedTokens = usage.contextWindow * MIN_SAVED_WINDOW_RATIO;
  const excessTokens = Math.max(0, usage.tokens - getTokenLimit(usage));
  const superseded = candidates.filter(({ reason }) => reason === "superseded");
  if (sumTokens(superseded) >= excessTokens + minSavedTokens)
    return { reason: "supersededSuffices", candidates: superseded };
  if (sumTokens(candidates) < minSavedTokens) return { reason: "savingTooSmall" };
  if (sumTokens(candidates) < excessTokens) return { reason: "stillAboveLimit" };
  return { reason: "allCandidates", candidates };
}

/**
 * Whether pi's compaction rests on a count from before a prune. pi uses the latest response's usage or,
 * if the provider reports none, its own estimate of the unpruned history.
 */
export const isCompactionUnnecessary = (
  usage: WindowUsage,
  { stubCount, isUsageStale }: { stubCount: number; isUsageStale: boolean },
): boolean =>
  stubCount > 0 &&
  (isUsageStale || usage.basis === "estimate") &&
  hasCompactionThreshold(usage) &&
  usage.tokens <= getTokenLimit(usage);
