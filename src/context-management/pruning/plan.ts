import { sumBy } from "../../accounting/allocation.ts";
import type { BranchState } from "../../accounting/branch-state.ts";
import type { MessagePart } from "../../accounting/parts.ts";
import { getOutcome } from "../../session/outcome.ts";
import { forEachYielding } from "../../utils/yielding.ts";
import { findProtectedItems } from "../protected-items.ts";
import { findRefetchedTargets } from "./refetches.ts";
import { findSupersededTargets } from "./supersession.ts";
import { estimateSavedTokens, getPruneTargets, type PruneTarget } from "./targets.ts";

/** In ascending order of the information that the model loses. */
export const PRUNE_REASONS = ["superseded", "oldOutput", "mutationBody"] as const;
export type PruneReason = (typeof PRUNE_REASONS)[number];

export interface PruneCandidate extends PruneTarget {
  reason: PruneReason;
  /** Net of the stub. */
  savedTokens: number;
}

export interface PlanOptions {
  keepRecentTokens: number;
  isSkillPath(path: string): boolean;
}

/** "yielding" suits background work. A user who waits for the result would also wait for each frame between slices. */
export type SchedulingMode = "blocking" | "yielding";

export const sumSavedTokens = (candidates: readonly PruneCandidate[]): number =>
  Math.round(sumBy(candidates, ({ savedTokens }) => savedTokens));

/** The last `keepRecentTokens` of `parts`, and at least the parts that the model has not received yet. */
function getRecentParts(parts: readonly MessagePart[], keepRecentTokens: number): Set<MessagePart> {
  let startIndex = parts.length;
  for (let tokens = 0; startIndex > 0 && tokens < keepRecentTokens; ) tokens += parts[--startIndex]?.tokens ?? 0;
  const unsentIndex = parts.findLastIndex(({ message }) => message.role === "assistant") + 1;
  return new Set(parts.slice(Math.min(startIndex, unsentIndex)));
}

function getPruneReason({ part, item }: PruneTarget, isSuperseded: boolean): PruneReason | undefined {
  if (isSuperseded) return "superseded";
  if (part.kind === "toolResult" || part.kind === "image") return "oldOutput";
  const result = part.kind === "toolCall" ? item.counterpart : undefined;
  return result && !getOutcome(result).failed ? "mutationBody" : undefined;
}

/** Everything that may be pruned without the user selecting it, oldest first. */
export async function findPruneCandidates(
  branch: BranchState,
  { keepRecentTokens, isSkillPath }: PlanOptions,
  scheduling: SchedulingMode = "blocking",
): Promise<PruneCandidate[]> {
  const history = branch.getHistory();
  const targets = getPruneTargets(branch);
  const savedTokensByTarget = new Map<PruneTarget, number>();
  const estimateTarget = (target: PruneTarget): void =>
    void savedTokensByTarget.set(target, estimateSavedTokens(target, branch));
  if (scheduling === "yielding") await forEachYielding(targets, estimateTarget);
  else targets.forEach(estimateTarget);

  const { pins, pruneTimesMs } = branch.pruneState;
  const protectedItems = findProtectedItems(history, { pins, isSkillPath });
  const recentParts = getRecentParts(branch.getParts(), keepRecentTokens);
  const supersededTargets = findSupersededTargets(targets, history.cwd);
  const refetchedTargets = findRefetchedTargets(targets, history, pruneTimesMs);
  const tokenScale = branch.getTokenScale();
  return targets.flatMap((target) => {
    const reason = getPruneReason(target, supersededTargets.has(target));
    const savedTokens = tokenScale * (savedTokensByTarget.get(target) ?? 0);
    const isProtected =
      protectedItems.has(target.item) ||
      recentParts.has(target.part) ||
      (refetchedTargets.has(target) && reason !== "superseded");
    return reason && savedTokens > 0 && !isProtected ? { ...target, reason, savedTokens } : [];
  });
}
