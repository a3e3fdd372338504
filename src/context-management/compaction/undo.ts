import type { CompactionEntry } from "@mariozechner/pi-coding-agent";
import type { HostEntry } from "../../host/types.ts";
import {
  createCompactionDetails,
  getCompactionDetails,
  type OwnCompactionDraft,
} from "../../session/compaction-entry.ts";
import { getEntryMessage } from "../../session/history.ts";

export interface UndoPlan {
  draft: OwnCompactionDraft;
  restoredTokens: number;
}

const EMPTY_SUMMARY = "Nothing is summarized: all earlier messages follow unchanged.";

/** The compactions that are in effect, oldest first. An undo cancels the one before it. */
function listEffectiveCompactions(entries: readonly HostEntry[]): CompactionEntry[] {
  const compactions: CompactionEntry[] = [];
  for (const entry of entries) {
    if (entry.type !== "compaction") continue;
    if (getCompactionDetails(entry)?.method === "undo") compactions.pop();
    else compactions.push(entry);
  }
  return compactions;
}

/**
 * History is only appended to, so an undo is a further compaction that repeats the summary and the first kept entry
 * of the compaction before the latest one. Undefined if the latest compaction is not this extension's.
 */
export function planUndo(entries: readonly HostEntry[], contextTokens: number): UndoPlan | undefined {
  const [latest, previous] = listEffectiveCompactions(entries).toReversed();
  const details = latest && getCompactionDetails(latest);
  if (!details) return undefined;
  const restoredTokens = Math.max(0, details.tokensBefore - details.tokensAfter);
  // After a compaction that kept no entry, the context starts with the entry that follows it.
  const firstKept = previous
    ? (entries.find(({ id }) => id === previous.firstKeptEntryId) ?? previous)
    : entries.find((entry) => getEntryMessage(entry));
  return {
    restoredTokens,
    draft: {
      summary: previous?.summary ?? EMPTY_SUMMARY,
      firstKeptEntryId: firstKept?.id ?? null,
      tokensBefore: contextTokens,
      details: createCompactionDetails({
        method: "undo",
        trigger: "command",
        tokensBefore: contextTokens,
        tokensAfter: contextTokens + restoredTokens,
        retentionLevel: details.retentionLevel,
      }),
    },
  };
}
