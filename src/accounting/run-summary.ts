import { findUnresolvedFailures } from "../session/failures.ts";
import type { HistoryItem } from "../session/history.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import { getOutcome } from "../session/outcome.ts";
import { formatDollars, formatPlural } from "../utils/format.ts";
import { filterYielding } from "../utils/yielding.ts";
import { sumBy } from "./allocation.ts";
import type { BranchState } from "./branch-state.ts";
import { type ChangedFiles, findChangedFiles } from "./changed-files.ts";
import { sumRecordedCost } from "./recorded-cost.ts";
import { findRuns, getRunDurationMs, type Run } from "./runs.ts";
import { computeSavings, type Savings } from "./savings.ts";

/** What happened in one or more consecutive runs that end a branch. It is derived from session entries only. */
export interface RunSummary {
  runs: Run[];
  /** The index of the first entry that is covered. */
  startIndex: number;
  /** Excludes the time between runs. */
  durationMs: number;
  requestCount: number;
  costDollars: number;
  savings: Savings;
  changedFiles: ChangedFiles;
  /** The results of calls that failed and were not repeated successfully. Newest first. */
  unresolvedFailures: HistoryItem[];
}

/** The latest run, the whole branch, or the latest run and every earlier one that ended at or after a Unix time. */
export type RunSelection = "latest" | "all" | { sinceMs: number };

function selectRuns(runs: Run[], selection: RunSelection): Run[] {
  if (selection === "all") return runs;
  return runs.slice(selection === "latest" ? -1 : runs.findIndex(({ endTimeMs }) => endTimeMs >= selection.sinceMs));
}

export async function summarizeRuns(branch: BranchState, selection: RunSelection): Promise<RunSummary> {
  const runs = selectRuns(findRuns(branch.entries), selection);
  const startIndex = selection === "all" ? 0 : (runs[0]?.startIndex ?? 0);
  const history = branch.getHistory();
  // Outcomes are cached, so computing them here keeps the blocking search for failures short.
  const results = await filterYielding(
    history.items,
    (item) => item.entryIndex >= startIndex && item.kind === "toolResult" && getOutcome(item),
  );
  return {
    runs,
    startIndex,
    durationMs: sumBy(runs, getRunDurationMs),
    requestCount: sumBy(runs, (run) => run.requestCount),
    costDollars: sumRecordedCost(branch.entries.slice(startIndex)),
    savings: computeSavings(branch, startIndex),
    changedFiles: await findChangedFiles(history, results),
    // A refused recall is no failure of the task, and a retry has other arguments, so it would never resolve.
    unresolvedFailures: findUnresolvedFailures(results, history.cwd).filter(
      ({ call }) => call?.name !== RECALL_TOOL_NAME,
    ),
  };
}

/** Counts and dollars only, so that a popup can show them without exposing conversation text. */
export interface HeadlineMetrics {
  requestCount: number;
  costDollars: number;
  compactionCount: number;
  changedFileCount: number;
  unresolvedFailureCount: number;
}

export const getHeadlineMetrics = (summary: RunSummary): HeadlineMetrics => ({
  requestCount: summary.requestCount,
  costDollars: summary.costDollars,
  compactionCount: summary.savings.compactions.length,
  changedFileCount: summary.changedFiles.files.length,
  unresolvedFailureCount: summary.unresolvedFailures.length,
});

/** Such as "84 requests, $3.20, 2 compactions, 7 files changed, 1 unresolved failure". Zero values are omitted. */
export const formatHeadline = (metrics: HeadlineMetrics): string =>
  [
    formatPlural(metrics.requestCount, "request"),
    metrics.costDollars && formatDollars(metrics.costDollars),
    metrics.compactionCount && formatPlural(metrics.compactionCount, "compaction"),
    metrics.changedFileCount && `${formatPlural(metrics.changedFileCount, "file")} changed`,
    metrics.unresolvedFailureCount && formatPlural(metrics.unresolvedFailureCount, "unresolved failure"),
  ]
    .filter(Boolean)
    .join(", ");
