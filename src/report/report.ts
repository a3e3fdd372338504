import type { BranchState } from "../accounting/branch-state.ts";
import { type Forecast, formatForecast } from "../accounting/forecast.ts";
import { type RunSummary, summarizeRuns } from "../accounting/run-summary.ts";
import type { Run } from "../accounting/runs.ts";
import type { WindowUsage } from "../accounting/window-usage.ts";
import type { AlertRecord } from "../session/alert-entry.ts";
import { formatDollars, formatDuration, formatPercent, formatPlural, formatTokens } from "../utils/format.ts";
import { buildChart, type ReportChart } from "./chart.ts";
import {
  buildAlertSection,
  buildFailureSection,
  buildFileSection,
  buildSavingsSection,
  type ReportSection,
} from "./sections.ts";
import { formatTime } from "./time.ts";

export type ReportScope = "latest" | "all";

export interface ReportInput {
  branch: BranchState;
  usage: WindowUsage;
  forecast: Forecast | undefined;
  /** Every alert on the branch. */
  alerts: readonly AlertRecord[];
  /** The recorded cost of all branches. */
  sessionCostDollars: number;
  isRunning: boolean;
  nowMs: number;
}

/** The content of a report, independent of its output format. Every string is one sanitized line. */
export interface Report {
  title: string;
  /** The outcome, duration, requests and cost. */
  headline: string;
  /** Whether the latest run ended abnormally, or a failure is unresolved. */
  needsAttention: boolean;
  /** The time range, the context size and the forecast. */
  summaryLines: string[];
  /** Undefined if no response reported usage. */
  chart: ReportChart | undefined;
  /** The most important first. */
  sections: ReportSection[];
}

const STATUS_LABELS: Readonly<Record<Run["status"], string>> = {
  finished: "finished",
  truncated: "reached the output limit",
  failed: "failed",
  aborted: "aborted",
  unfinished: "ended without an answer",
};

/** Half a cent, below which a difference is not displayed. */
const MIN_COST_DIFFERENCE = 0.005;

function formatCost({ sessionCostDollars }: ReportInput, { costDollars }: RunSummary, scope: ReportScope): string {
  if (sessionCostDollars === 0) return "no cost recorded";
  if (sessionCostDollars - costDollars < MIN_COST_DIFFERENCE) return formatDollars(costDollars);
  const totalLabel = scope === "all" ? "with other branches" : "session";
  return `${formatDollars(costDollars)} (${totalLabel} ${formatDollars(sessionCostDollars)})`;
}

function formatContextSize({ tokens, contextWindow, exact }: WindowUsage, chart: ReportChart | undefined): string {
  const windowText = contextWindow
    ? ` of ${formatTokens(contextWindow)} (${formatPercent(tokens, contextWindow)})`
    : "";
  const peakTokens = chart?.values.reduce((max, value) => Math.max(max, value), 0) ?? 0;
  const peakText = peakTokens > tokens ? `, peak ${formatTokens(peakTokens)}` : "";
  return `Context ${exact ? "" : "~"}${formatTokens(tokens)}${windowText}${peakText}`;
}

/** Undefined if the branch has no run. */
export async function buildReport(input: ReportInput, scope: ReportScope): Promise<Report | undefined> {
  const { branch, usage, forecast, isRunning, nowMs } = input;
  const summary = await summarizeRuns(branch, scope);
  const { runs, startIndex, requestCount } = summary;
  const [firstRun, lastRun] = [runs[0], runs.at(-1)];
  if (!firstRun || !lastRun) return undefined;

  const endTimeMs = isRunning ? nowMs : lastRun.endTimeMs;
  const duration = formatDuration(summary.durationMs + (isRunning ? Math.max(0, nowMs - lastRun.endTimeMs) : 0));
  const status = isRunning ? "in progress" : STATUS_LABELS[lastRun.status];
  const outcome =
    scope === "all"
      ? `${formatPlural(runs.length, "run")} (latest ${status}) · ${duration} active`
      : `Run ${status} after ${duration}`;
  const timeRange = `${formatTime(firstRun.startTimeMs)} to ${formatTime(endTimeMs, firstRun.startTimeMs)}`;
  const alerts = input.alerts.filter(({ entryIndex }) => entryIndex >= startIndex);
  const chart = buildChart(input, summary, alerts);
  const context = { summary, branch, endTimeMs };
  const failureSection = buildFailureSection(context);
  return {
    title: scope === "all" ? "Session" : "Latest run",
    headline: [outcome, formatPlural(requestCount, "request"), formatCost(input, summary, scope)].join(" · "),
    needsAttention: failureSection.rows.length > 0 || (!isRunning && lastRun.status !== "finished"),
    summaryLines: [`${timeRange} · ${formatContextSize(usage, chart)}`, formatForecast(forecast)],
    chart,
    sections: [
      failureSection,
      buildAlertSection(context, alerts),
      buildFileSection(context),
      buildSavingsSection(context),
    ],
  };
}
