import type { BranchState } from "../accounting/branch-state.ts";
import type { RunSummary } from "../accounting/run-summary.ts";
import type { CompactionRecord } from "../accounting/savings.ts";
import type { AlertRecord } from "../session/alert-entry.ts";
import type { CompactionTrigger } from "../session/compaction-entry.ts";
import { getHistoryItemText } from "../session/history.ts";
import { extractFailureLines, getOutcome } from "../session/outcome.ts";
import { formatCallLabel, formatPath } from "../session/tool-calls.ts";
import { formatCount, formatPlural, formatTokens, sanitizeLine } from "../utils/format.ts";
import { formatTime } from "./time.ts";

export interface ReportRow {
  time?: string;
  /** A path, command or event name. It can be arbitrary text from the session. */
  subject: string;
  description: string;
  /** Lines of a command's output or of an error message. */
  excerpt?: string[];
}

export interface ReportSection {
  heading: string;
  /** Follows the heading on the same line. */
  summary: string;
  rows: ReportRow[];
  /** Whether the overview lists only the subjects, several to a line. */
  isInline?: boolean;
}

interface SectionContext {
  summary: RunSummary;
  branch: BranchState;
  /** Times on the same day as this one are displayed without a date. */
  endTimeMs: number;
}

const MAX_EXCERPT_LINE_COUNT = 3;

const formatRowCount = (rows: readonly ReportRow[]): string => (rows.length > 0 ? formatCount(rows.length) : "none");

const formatEntryTime = ({ branch, endTimeMs }: SectionContext, entryIndex: number): string =>
  formatTime(Date.parse(branch.entries[entryIndex]?.timestamp ?? ""), endTimeMs);

const extractExcerpt = (text: string): string[] =>
  extractFailureLines(text, MAX_EXCERPT_LINE_COUNT).map(sanitizeLine).filter(Boolean);

export function buildFailureSection(context: SectionContext): ReportSection {
  const { summary, branch, endTimeMs } = context;
  const rows = summary.unresolvedFailures.map(
    (result): ReportRow => ({
      time: formatEntryTime(context, result.entryIndex),
      subject: result.call ? formatCallLabel(result.call, branch.getHistory().cwd) : "unknown tool call",
      description: getOutcome(result).status,
      excerpt: extractExcerpt(getHistoryItemText(result)),
    }),
  );
  const lastRun = summary.runs.at(-1);
  if (lastRun?.status === "failed")
    rows.unshift({
      time: formatTime(lastRun.endTimeMs, endTimeMs),
      subject: "model request",
      description: "failed",
      excerpt: extractExcerpt(lastRun.errorMessage ?? ""),
    });
  return { heading: "Unresolved failures", summary: formatRowCount(rows), rows };
}

const DELIVERY_LABELS = { failed: "Failed", pending: "Unconfirmed", worked: "Delivered" } as const;

function formatDelivery({ delivery, muted }: AlertRecord): string {
  const channelsByState = Map.groupBy(Object.entries(delivery ?? {}), ([, state]): string => state);
  const sentences = Object.entries(DELIVERY_LABELS).flatMap(([state, label]) => {
    const channels = channelsByState.get(state)?.map(([channel]) => channel);
    return channels ? `${label}: ${channels.join(", ")}.` : [];
  });
  return [...(muted ? ["Muted."] : []), ...sentences].join(" ") || "Not delivered: no channel was used.";
}

export function buildAlertSection({ endTimeMs }: SectionContext, alerts: readonly AlertRecord[]): ReportSection {
  const rows = alerts.toReversed().map((alert) => ({
    time: formatTime(Date.parse(alert.time), endTimeMs),
    subject: sanitizeLine(`${alert.event}`),
    description: sanitizeLine(`${alert.reason} ${formatDelivery(alert)}`),
  }));
  const hasFailedDelivery = alerts.some(({ delivery }) => Object.values(delivery ?? {}).includes("failed"));
  const hint = hasFailedDelivery ? " (/context-warn-alert shows why a channel fails)" : "";
  return { heading: "Alerts", summary: formatRowCount(rows) + hint, rows };
}

export function buildFileSection({ summary, branch }: SectionContext): ReportSection {
  const { files, bulkCommandCount } = summary.changedFiles;
  const rows = files.map(({ path, toolNames }) => ({
    subject: sanitizeLine(formatPath(path, branch.getHistory().cwd)),
    description: [...Map.groupBy(toolNames, String)].map(([name, calls]) => `${name} ×${calls.length}`).join(", "),
  }));
  const bulkNote = ` (${formatPlural(bulkCommandCount, "command")} may have changed other files)`;
  const note = bulkCommandCount > 0 ? bulkNote : "";
  return { heading: "Files changed", summary: formatRowCount(rows) + note, rows, isInline: true };
}

const TRIGGER_LABELS: Readonly<Record<CompactionTrigger, string>> = {
  budget: "at the budget",
  threshold: "at pi's threshold",
  overflow: "after an overflow",
  command: "on command",
};

function describeCompaction({ tokensBefore, savedTokens, trigger }: CompactionRecord): string {
  const sizes = `${formatTokens(tokensBefore)} → ~${formatTokens(Math.max(0, tokensBefore - savedTokens))}`;
  return `${sizes}, ${trigger ? TRIGGER_LABELS[trigger] : "by summary"}`;
}

export function buildSavingsSection(context: SectionContext): ReportSection {
  const { compactions, compactionTokens, compressionTokens, pruningTokens, recallTokens, netTokens } =
    context.summary.savings;
  const terms = Object.entries({
    compaction: compactionTokens,
    compression: compressionTokens,
    pruning: pruningTokens,
    recall: -recallTokens,
  }).flatMap(([name, tokens]) => (tokens === 0 ? [] : `${name} ${formatTokens(tokens)}`));
  const total = `${netTokens < 0 ? "" : "~"}${formatTokens(netTokens)} tokens`;
  const rows = compactions.toReversed().map((compaction) => ({
    time: formatEntryTime(context, compaction.entryIndex),
    subject: "compaction",
    description: describeCompaction(compaction),
  }));
  return { heading: "Saved", summary: terms.length > 0 ? `${total} (${terms.join(", ")})` : "nothing", rows };
}
