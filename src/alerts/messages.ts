import type { HeadlineMetrics } from "../accounting/run-summary.ts";
import { getTokenLimit, hasCompactionThreshold, type WindowUsage } from "../accounting/window-usage.ts";
import type { AlertEvent, RunEvent } from "../session/alert-entry.ts";
import { formatCount, formatDollars, formatDuration, formatPercent, formatTokens } from "../utils/format.ts";
import type { AlertThreshold } from "./policy.ts";
import type { StuckLoop } from "./stuck-detector.ts";

/** The text of an alert. It consists of numbers and fixed phrases, so it cannot contain conversation text. */
export interface AlertMessage<Event = AlertEvent | "test"> {
  event: Event;
  /** Follows the project's name in a popup's title. */
  headline: string;
  /** What happened. It is stored in the session. */
  reason: string;
  /** What happens next, or what the user can do. */
  advice: string;
  usage: WindowUsage;
  /** Additional fields of the JSON for `alerts.command`. */
  metrics?: Partial<HeadlineMetrics & StuckLoop> & {
    thresholdTokens?: number;
    prunableTokens?: number;
    compactedTokens?: number;
    thresholdDollars?: number;
    runMs?: number;
  };
}

export interface ThresholdAlertOptions {
  prunableTokens: number;
  /** Whether this extension's automatic compaction is on. */
  isCompactionAutomatic: boolean;
  compactsBetweenRunsOnly: boolean;
  /** The context size after the compaction that resolves this crossing, if there is one. */
  compactedTokens: number | undefined;
  isDefaultThreshold: boolean;
}

/** /context-prune is suggested only if it frees at least this many tokens, and this ratio of the context. */
const MIN_SUGGESTED_PRUNE = { tokens: 1000, ratio: 0.01 };

export const formatAlertText = ({ reason, advice }: AlertMessage): string => `${reason} ${advice}`.trimEnd();

const getEstimatePrefix = ({ exact }: WindowUsage): string => (exact ? "" : "~");

const formatUsagePercent = (usage: WindowUsage): string =>
  `${usage.basis === "estimate" ? "~" : ""}${formatPercent(usage.tokens, usage.contextWindow)}`;

export function formatUsage(usage: WindowUsage): string {
  const tokens = `${getEstimatePrefix(usage)}${formatCount(usage.tokens)}`;
  if (usage.contextWindow <= 0) return `${tokens} tokens`;
  const percent = `${formatPercent(usage.tokens, usage.contextWindow)}${usage.basis === "estimate" ? ", estimated" : ""}`;
  return `${tokens} of ${formatCount(usage.contextWindow)} tokens (${percent})`;
}

export const formatLimit = (usage: WindowUsage): string =>
  `${hasCompactionThreshold(usage) ? "pi auto-compacts" : "the window overflows"} above ${formatCount(getTokenLimit(usage))}`;

function formatUrgency(usage: WindowUsage): string {
  if (usage.tokens > usage.contextWindow) return "over the window";
  if (!hasCompactionThreshold(usage)) return "overflow is near";
  return usage.tokens > getTokenLimit(usage) ? "auto-compaction is due" : "auto-compaction is near";
}

function formatThresholdAdvice(threshold: AlertThreshold, usage: WindowUsage, options: ThresholdAlertOptions): string {
  const { prunableTokens, compactedTokens } = options;
  const recallNote = "the model can recall anything that is removed";
  if (compactedTokens !== undefined)
    return `No action is needed: ${recallNote}.${options.isDefaultThreshold ? " Later automatic compactions will not alert." : ""}`;

  const isPruneUseful =
    prunableTokens >= Math.max(MIN_SUGGESTED_PRUNE.tokens, MIN_SUGGESTED_PRUNE.ratio * usage.tokens);
  const prunableText = `about ${formatTokens(prunableTokens)} tokens`;
  if (!options.isCompactionAutomatic)
    return `Run ${isPruneUseful ? `/context-prune to free ${prunableText}, or ` : ""}/compact, or start a new session with /new.`;
  const schedule = options.compactsBetweenRunsOnly ? "automatically between runs" : "automatically";
  const option = isPruneUseful ? ` /context-prune would free ${prunableText} now.` : "";
  return `${threshold.urgent ? "It" : "No action is needed: it"} will be compacted ${schedule}, and ${recallNote}.${option}`;
}

export function createThresholdAlert(
  threshold: AlertThreshold,
  usage: WindowUsage,
  options: ThresholdAlertOptions,
): AlertMessage<AlertEvent> {
  const { prunableTokens, compactedTokens } = options;
  const thresholdText = `past the ${formatTokens(threshold.tokens)} threshold`;
  let headline = `context ${formatUsagePercent(usage)} full`;
  let reason = `Context is at ${formatUsage(usage)}, ${thresholdText}.`;
  if (compactedTokens !== undefined) {
    headline = `context compacted from ${formatTokens(usage.tokens)} to ${formatTokens(compactedTokens)} tokens`;
    reason = `Context reached ${formatUsage(usage)}, ${thresholdText}, and was compacted to about ${formatTokens(compactedTokens)} tokens.`;
  } else if (threshold.urgent) {
    headline += `, ${formatUrgency(usage)}`;
    reason = `Urgent: context is at ${formatUsage(usage)}, and ${formatLimit(usage)}.`;
  }
  return {
    event: threshold.urgent ? "urgent" : "threshold",
    headline,
    reason,
    advice: formatThresholdAdvice(threshold, usage, options),
    usage,
    metrics: { thresholdTokens: threshold.tokens, prunableTokens, compactedTokens },
  };
}

export const createStuckAlert = (loop: StuckLoop, usage: WindowUsage): AlertMessage<AlertEvent> => ({
  event: "stuck",
  headline: "run looks stuck",
  reason:
    loop.distinctCallCount === 1
      ? `The run looks stuck: the same tool call has failed ${loop.failureCount} times with the same result.`
      : `The run looks stuck: it repeats the same ${loop.distinctCallCount} tool calls, with ${loop.failureCount} failures and no new result.`,
  advice: "It is still running: send a message to redirect it, or interrupt it.",
  usage,
  metrics: loop,
});

export const createCostAlert = (
  costDollars: number,
  thresholdDollars: number,
  usage: WindowUsage,
): AlertMessage<AlertEvent> => ({
  event: "cost",
  headline: `session cost passed ${formatDollars(thresholdDollars)}`,
  reason: `This session has cost ${formatDollars(costDollars)}, past the ${formatDollars(thresholdDollars)} threshold.`,
  advice: "Nothing was stopped. /context-report --all has details.",
  usage,
  metrics: { costDollars, thresholdDollars },
});

export const createTestAlert = (usage: WindowUsage): AlertMessage => ({
  event: "test",
  headline: "test alert",
  reason: `Context is at ${formatUsage(usage)}.`,
  advice: "This is a test: there is nothing to do.",
  usage,
});

export interface RunAlertOptions {
  runMs: number;
  /** Set when the run has ended. */
  summary: { text: string; metrics: HeadlineMetrics } | undefined;
  /** Whether the context is above a threshold and only the user can reduce it. */
  suggestsCompaction: boolean;
}

/** Includes the usage, because its popup can replace a threshold popup that the user has not seen. */
export function createRunAlert(
  event: RunEvent,
  usage: WindowUsage,
  { runMs, summary, suggestsCompaction }: RunAlertOptions,
): AlertMessage<AlertEvent> {
  const duration = formatDuration(runMs);
  const totals = summary ? `: ${summary.text}` : "";
  const reportAdvice = "/context-report has details.";
  const texts: Record<RunEvent, [headline: string, reason: string, advice: string]> = {
    finished: ["run finished", `The run finished after ${duration}${totals}.`, reportAdvice],
    failed: ["run failed", `The run failed after ${duration}${totals}.`, `pi will not retry. ${reportAdvice}`],
    waiting: ["waiting for your answer", `pi is waiting for your answer, ${duration} into the run.`, ""],
    "compaction-failed": ["compaction failed", "Compaction failed.", "Try /compact, or start a new session with /new."],
  };
  const [headline, reason, advice] = texts[event];
  const suggestion = suggestsCompaction && event !== "compaction-failed" ? ": consider /compact" : "";
  return {
    event,
    headline,
    reason,
    advice: `Context is at ${formatUsage(usage)}${suggestion}. ${advice}`,
    usage,
    metrics: { runMs, ...summary?.metrics },
  };
}

export const formatMute = (mutedMs: number): string =>
  Number.isFinite(mutedMs) ? `muted for ${formatDuration(mutedMs)}` : "muted";

/** Omits the percentage, which pi's footer shows. A warning is spelled out, so that it does not depend on color. */
export function formatStatusLine(
  usage: WindowUsage,
  { reached, isStuck, mutedMs }: { reached: AlertThreshold | undefined; isStuck: boolean; mutedMs: number },
): string {
  const windowText = usage.contextWindow > 0 ? `/${formatTokens(usage.contextWindow)}` : "";
  return [
    `${reached || isStuck ? "! " : ""}context ${getEstimatePrefix(usage)}${formatTokens(usage.tokens)}${windowText}`,
    reached && (reached.urgent ? formatUrgency(usage) : `over ${formatTokens(reached.tokens)}`),
    isStuck && "run looks stuck",
    mutedMs > 0 && formatMute(mutedMs),
  ]
    .filter(Boolean)
    .join(", ");
}
