import type { CompactionEntry } from "@mariozechner/pi-coding-agent";
import type { CompactionDraft, HostEntry } from "../host/types.ts";

export const COMPACTION_DETAILS_VERSION = 1;

/** What started a compaction: `compaction.budgetTokens`, pi's threshold, a provider overflow, or a command. */
export type CompactionTrigger = "budget" | "threshold" | "overflow" | "command";

/** Stored in a pi compaction entry as `details.contextKeeper`. */
export interface CompactionDetails {
  version: number;
  /** "summary" is pi's `/compact` with sections added. "undo" reinstates the context from before a compaction. */
  method: "extractive" | "summary" | "undo";
  trigger: CompactionTrigger;
  /** The estimated context size before and after it. */
  tokensBefore: number;
  tokensAfter: number;
  /** How much more than usual it kept, because the model had fetched removed content. */
  retentionLevel?: number;
  /** For method "summary": the number of characters at the start of the summary that the model wrote. */
  modelSummaryLength?: number;
}

export type OwnCompactionDraft = CompactionDraft<{ contextKeeper: CompactionDetails }>;

export const createCompactionDetails = (fields: Omit<CompactionDetails, "version">): OwnCompactionDraft["details"] => ({
  contextKeeper: { version: COMPACTION_DETAILS_VERSION, ...fields },
});

/** Undefined unless this extension wrote the compaction, in a version that this release knows. */
export function getDraftDetails({ details }: { details?: unknown }): CompactionDetails | undefined {
  const ownDetails = (details as { contextKeeper?: CompactionDetails } | undefined)?.contextKeeper;
  return ownDetails?.version === COMPACTION_DETAILS_VERSION ? ownDetails : undefined;
}

export const getCompactionDetails = (entry: HostEntry): CompactionDetails | undefined =>
  entry.type === "compaction" ? getDraftDetails(entry) : undefined;

export const findLatestCompaction = (entries: readonly HostEntry[]): CompactionEntry | undefined =>
  entries.findLast((entry) => entry.type === "compaction");
