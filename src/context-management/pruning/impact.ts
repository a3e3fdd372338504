import { sumTokens } from "../../accounting/allocation.ts";
import type { BranchState } from "../../accounting/branch-state.ts";
import type { MessagePart } from "../../accounting/parts.ts";
import { type CachingModel, estimateRebuildCost, isCacheCold } from "../../accounting/prompt-cache.ts";
import { estimateThinkingLoss, type ThinkingLoss } from "../../accounting/thinking.ts";

export interface PrefixChange {
  /** The parts to prune or restore. */
  parts: readonly MessagePart[];
  /** Negative for a prune. */
  deltaTokens: number;
}

/** The side effects of a prune or restore on the next request. */
export interface ChangeImpact {
  thinkingLoss: ThinkingLoss;
  /** The tokens from the first changed part on, which the provider must cache again. */
  rebuiltTokens: number;
  /** In dollars. */
  rebuildCost: number;
  /** Whether the next request rebuilds the cache even without the change. */
  isCacheCold: boolean;
}

export function estimateImpact(
  branch: BranchState,
  { parts, deltaTokens }: PrefixChange,
  { model, contextTokens }: { model: CachingModel | undefined; contextTokens: number },
): ChangeImpact {
  const changedParts = new Set(parts);
  const contextParts = branch.getParts();
  const firstIndex = contextParts.findIndex((part) => changedParts.has(part));
  const laterParts = firstIndex < 0 ? [] : contextParts.slice(firstIndex);
  const thinkingLoss = estimateThinkingLoss(branch.entries, laterParts);
  const netDeltaTokens = deltaTokens - thinkingLoss.tokens;
  const rebuiltTokens = Math.max(0, branch.getTokenScale() * sumTokens(laterParts) + netDeltaTokens);
  return {
    thinkingLoss,
    rebuiltTokens,
    rebuildCost: estimateRebuildCost(model, contextTokens + netDeltaTokens, rebuiltTokens),
    isCacheCold: isCacheCold(branch.entries, model),
  };
}
