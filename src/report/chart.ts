import type { Theme } from "@mariozechner/pi-coding-agent";
import type { BranchState } from "../accounting/branch-state.ts";
import type { Forecast } from "../accounting/forecast.ts";
import type { RunSummary } from "../accounting/run-summary.ts";
import { getPromptTokens } from "../accounting/token-attribution.ts";
import type { WindowUsage } from "../accounting/window-usage.ts";
import type { AlertRecord } from "../session/alert-entry.ts";
import { renderUsageChart, type UsageChart } from "../ui/chart.ts";

export interface ReportChart extends UsageChart {
  legend: string;
}

/** A limit above this multiple of the peak is omitted, because it would flatten the bars. */
const MAX_LIMIT_TO_PEAK_RATIO = 2;
const UNSTYLED_THEME: Pick<Theme, "fg"> = { fg: (_color, text) => text };
const PLAIN_CHART_SIZE = { width: 76, height: 6 };

/** The context size at each request. Undefined if no response reported usage. */
export function buildChart(
  { branch, usage, forecast }: { branch: BranchState; usage: WindowUsage; forecast: Forecast | undefined },
  { startIndex, savings }: RunSummary,
  alerts: readonly AlertRecord[],
): ReportChart | undefined {
  const requests = branch.requests.filter(({ entryIndex }) => entryIndex >= startIndex);
  const lastRequest = requests.at(-1);
  if (!lastRequest) return undefined;
  const values = requests.map(({ response }) => getPromptTokens(response));
  // A compaction or prune after the last request needs a bar for its mark.
  if (branch.rewrites.some(({ entryIndex }) => entryIndex > lastRequest.entryIndex)) values.push(usage.tokens);

  const prunes = savings.prunes.filter(({ savedTokens }) => savedTokens > 0);
  const markKinds = [
    { symbol: "C", name: "compaction", events: savings.compactions, barOffset: 1 },
    { symbol: "P", name: "prune", events: prunes, barOffset: 1 },
    { symbol: "!", name: "alert", events: alerts.filter(({ event }) => event !== "finished"), barOffset: 0 },
  ].filter(({ events }) => events.length > 0);
  const marks = new Map<number, string>();
  for (const { symbol, events, barOffset } of markKinds)
    for (const event of events) {
      const previousRequestIndex = requests.findLastIndex(({ entryIndex }) => entryIndex < event.entryIndex);
      marks.getOrInsert(Math.max(0, previousRequestIndex + barOffset), symbol);
    }

  const limitTokens = forecast?.limitTokens ?? Number.POSITIVE_INFINITY;
  const showsLimit = values.some((value) => value * MAX_LIMIT_TO_PEAK_RATIO >= limitTokens);
  const legendItems = markKinds.map(({ symbol, name }) => `${symbol} ${name}`);
  return {
    values,
    marks,
    rules: showsLimit ? [{ tokens: limitTokens, symbol: "=" }] : [],
    maxTokens: showsLimit ? limitTokens : 0,
    legend: ["Tokens per request", ...(showsLimit ? ["= next limit"] : []), ...legendItems].join(" · "),
  };
}

/** Without `size` and `theme`, the lines are plain text for a file or a notification. */
export function renderChart(
  chart: ReportChart | undefined,
  size: { width: number; height: number } = PLAIN_CHART_SIZE,
  theme: Pick<Theme, "fg"> = UNSTYLED_THEME,
): string[] {
  if (!chart) return [theme.fg("muted", "No chart: no response reported token usage.")];
  const lines = renderUsageChart(chart, size, theme).map((line) => line.trimEnd());
  // The row of marks can be empty.
  return [...lines.filter(Boolean), theme.fg("muted", chart.legend)];
}
