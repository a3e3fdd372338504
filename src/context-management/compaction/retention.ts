import type { BranchState } from "../../accounting/branch-state.ts";
import { getCompactionDetails } from "../../session/compaction-entry.ts";
import type { HistoryItem } from "../../session/history.ts";
import { RECALL_TOOL_NAME } from "../../session/original-output.ts";
import type { KnownFiles } from "./files/known-files.ts";

const MAX_RETENTION_LEVEL = 2;
const MIN_REFETCH_COUNT = 5;
/** Models also read files again when nothing was removed, in up to about a tenth of their requests. */
const MIN_REFETCH_RATIO = 0.15;

/**
 * How much more than usual the next compaction keeps. The level rises after a compaction that the model answered by
 * recalling or reading removed content in many requests, and falls otherwise.
 */
export function getRetentionLevel(branch: BranchState, { files }: KnownFiles): number {
  const compactionIndex = branch.entries.findLastIndex(({ type }) => type === "compaction");
  const compaction = branch.entries[compactionIndex];
  const details = compaction && getCompactionDetails(compaction);
  if (!details) return 0;
  const { items, requestCount } = branch.getHistory();
  const laterItems = items.slice(items.findLastIndex(({ entryIndex }) => entryIndex < compactionIndex) + 1);
  const firstKeptIndex =
    branch.messages.find(({ message }) => message.role !== "compactionSummary")?.entryIndex ?? compactionIndex;
  const isRemoved = ({ entryIndex }: HistoryItem): boolean => entryIndex < firstKeptIndex;
  const repeatedReads = [...files.values()].flatMap(({ accesses, mutations }) => {
    const access = accesses[accesses.findLastIndex(isRemoved) + 1];
    const isRepeated = access && access !== accesses[0] && access.entryIndex > compactionIndex;
    return isRepeated && !mutations.includes(access) ? [access] : [];
  });
  const recalls = laterItems.filter(({ call }) => call?.name === RECALL_TOOL_NAME);
  const refetchCount = new Set([...repeatedReads, ...recalls].map(({ requestNumber }) => requestNumber)).size;
  const laterRequestCount = requestCount - (laterItems[0]?.requestNumber ?? requestCount);
  const isRefetching = refetchCount >= Math.max(MIN_REFETCH_COUNT, laterRequestCount * MIN_REFETCH_RATIO);
  const level = (details.retentionLevel ?? 0) + (isRefetching || details.method === "undo" ? 1 : -1);
  return Math.min(MAX_RETENTION_LEVEL, Math.max(0, level));
}
