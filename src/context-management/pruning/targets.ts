import type { BranchState } from "../../accounting/branch-state.ts";
import type { MessagePart } from "../../accounting/parts.ts";
import type { HistoryItem } from "../../session/history.ts";
import { formatStub } from "./stub-text.ts";

/** A part of the context that a stub can replace. */
export interface PruneTarget {
  /** Its content key. */
  key: string;
  part: MessagePart;
  /** Provides the stub's recall id. */
  item: HistoryItem;
}

/** A smaller saving does not justify removing the content. */
export const MIN_SAVED_TOKENS = 10;

/** Every part in the context that is or can be pruned, oldest first. */
export function getPruneTargets(branch: BranchState): PruneTarget[] {
  const history = branch.getHistory();
  const targets: PruneTarget[] = [];
  for (const { entryIndex, parts } of branch.messages)
    for (const part of parts) {
      if (part.key === undefined) continue;
      const item = history
        .getEntryItems(branch.entries[entryIndex]?.id ?? "")
        .find(({ blockIndex }) => part.kind !== "toolCall" || blockIndex === part.index);
      if (item) targets.push({ key: part.key, part, item });
    }
  return targets;
}

/** Net of the stub. 0 if the target is already pruned, or would save less than `MIN_SAVED_TOKENS`. */
export function estimateSavedTokens({ part, item }: PruneTarget, branch: BranchState): number {
  if (part.pruned || part.tokens < MIN_SAVED_TOKENS) return 0;
  const savedTokens = part.tokens - branch.estimateStubTokens(part, formatStub(part, item, branch.getHistory().cwd));
  return savedTokens < MIN_SAVED_TOKENS ? 0 : savedTokens;
}

/** A call and its result count as one item, as in the inspector. */
export const countItems = (targets: readonly { part: MessagePart }[]): number =>
  new Set(targets.map(({ part }) => part.call ?? part)).size;

/** The tokens that restoring `part` adds; 0 if it is not pruned. */
export const getRestoredTokens = ({ pruned, tokens }: MessagePart): number =>
  (pruned?.original.tokens ?? tokens) - tokens;
