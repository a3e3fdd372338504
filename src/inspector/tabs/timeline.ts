import { sumBy, sumTokens } from "../../accounting/allocation.ts";
import type { BranchState, HistoryRewrite, RequestRecord } from "../../accounting/branch-state.ts";
import { type CacheMiss, findCacheMisses } from "../../accounting/cache-misses.ts";
import { computeForecast, formatForecast } from "../../accounting/forecast.ts";
import { getPromptTokens } from "../../accounting/token-attribution.ts";
import { getTokenLimit, hasCompactionThreshold } from "../../accounting/window-usage.ts";
import { getCompactionDetails } from "../../session/compaction-entry.ts";
import { renderUsageChart, type UsageChart } from "../../ui/chart.ts";
import { createBlock, createPreformattedBlock, EMPTY_BLOCK, type TextBlock } from "../../ui/document.ts";
import { formatDollars, formatPlural, formatTokens } from "../../utils/format.ts";
import type { InspectorSnapshot } from "../snapshot.ts";
import { findUsageSpikes, formatSpikeCause, type UsageSpike } from "../usage-spikes.ts";
import type { TabContext } from "./tab.ts";

const MIN_CHART_HEIGHT = 6;
/** The spikes that are numbered in the chart. */
const NUMBERED_SPIKE_COUNT = 9;
/** The axis ends at this multiple of the peak usage, so that a short session is visible in a large window. */
const MAX_AXIS_TO_PEAK_RATIO = 2.5;
const REWRITE_MARKS: Readonly<Record<HistoryRewrite["kind"], string>> = { compaction: "C", prune: "P", restore: "R" };

interface TimelineRewrite extends Pick<HistoryRewrite, "kind" | "deltaTokens"> {
  /** The first request after it; `requests.length` if none has been sent yet. */
  requestIndex: number;
}

function locateRewrites({ entries, requests, rewrites }: BranchState): TimelineRewrite[] {
  let requestIndex = 0;
  return rewrites.map(({ entryIndex, kind, deltaTokens }) => {
    while ((requests[requestIndex]?.entryIndex ?? entryIndex) < entryIndex) requestIndex++;
    const entry = entries[entryIndex];
    const isUndo = entry && getCompactionDetails(entry)?.method === "undo";
    return { requestIndex, kind: isUndo ? "restore" : kind, deltaTokens };
  });
}

function buildChart(
  { branch, usage, alertThresholds, budgetTokens }: InspectorSnapshot,
  rewrites: readonly TimelineRewrite[],
  spikes: readonly UsageSpike[],
  misses: readonly CacheMiss[],
): UsageChart {
  const values = branch.requests.map(({ response }) => getPromptTokens(response));
  if (rewrites.at(-1)?.requestIndex === values.length) values.push(usage.tokens);
  const marks = new Map<number, string>();
  for (const { requestIndex, kind } of rewrites.toReversed()) marks.getOrInsert(requestIndex, REWRITE_MARKS[kind]);
  for (const [rank, { requestIndex }] of spikes.slice(0, NUMBERED_SPIKE_COUNT).entries())
    marks.getOrInsert(requestIndex, String(rank + 1));
  for (const { requestIndex } of misses) marks.getOrInsert(requestIndex, "!");
  const compactionLevels = hasCompactionThreshold(usage) ? [getTokenLimit(usage), budgetTokens ?? 0] : [];
  const peakTokens = values.reduce((max, tokens) => Math.max(max, tokens));
  return {
    values,
    marks,
    rules: [
      ...alertThresholds.map((tokens) => ({ tokens, symbol: "-" as const })),
      ...compactionLevels.map((tokens) => ({ tokens, symbol: "=" as const })),
    ],
    maxTokens: Math.min(usage.contextWindow, MAX_AXIS_TO_PEAK_RATIO * peakTokens),
  };
}

const formatRow = (mark: string, requestIndex: number, tokensText: string, description: string): string =>
  `${mark}${`#${requestIndex + 1}`.padStart(6)}${tokensText.padStart(8)}  ${description}`;

const formatDelta = (tokens: number): string => `${tokens > 0 ? "+" : ""}${formatTokens(tokens)}`;
const formatExtraCost = (cost: number): string => (cost > 0 ? `, ${formatDollars(cost)} extra` : "");

/** One row for each element, formatted when it is displayed. */
function buildSection<Element>(
  title: string,
  elements: readonly Element[],
  formatElement: (element: Element, index: number) => string,
  summary: string | number = elements.length,
): TextBlock[] {
  const rows = elements.map((element, index) => ({
    getText: () => formatElement(element, index),
  }));
  return [EMPTY_BLOCK, createBlock(rows.length > 0 ? `${title}: ${summary}` : `${title}: none`, "heading"), ...rows];
}

export function buildTimelineTab(snapshot: InspectorSnapshot, { theme, width, height }: TabContext): TextBlock[] {
  const { branch, usage, settings } = snapshot;
  const { requests } = branch;
  if (requests.length === 0) return [createBlock("No response has reported usage yet.", "muted")];
  const rewrites = locateRewrites(branch);
  const spikes = findUsageSpikes(requests, usage.contextWindow);
  const otherSpikes = spikes.slice(NUMBERED_SPIKE_COUNT);
  const misses = findCacheMisses(requests, snapshot.model);
  const chartSize = { width, height: Math.max(MIN_CHART_HEIGHT, Math.floor(height / 3)) };
  const formatSpike = (mark: string, { requestIndex, tokens }: UsageSpike): string =>
    formatRow(
      mark,
      requestIndex,
      formatDelta(tokens),
      formatSpikeCause(requests[requestIndex] as RequestRecord, tokens),
    );
  const missCost = sumBy(misses, ({ extraCost }) => extraCost);
  return [
    createBlock(`Prompt size over ${formatPlural(requests.length, "request")}`, "heading"),
    createBlock(formatForecast(computeForecast(branch, usage, settings))),
    ...renderUsageChart(buildChart(snapshot, rewrites, spikes, misses), chartSize, theme).map(createPreformattedBlock),
    createBlock("- alert  = auto-compaction  C compaction  P prune  R restore  ! cache miss", "muted"),
    ...buildSection(
      "Large jumps",
      spikes.slice(0, NUMBERED_SPIKE_COUNT),
      (spike, rank) => formatSpike(String(rank + 1), spike),
      spikes.length,
    ),
    ...buildSection("Compactions, prunes and restores", rewrites, ({ kind, requestIndex, deltaTokens }) =>
      formatRow(REWRITE_MARKS[kind], requestIndex, formatDelta(deltaTokens), kind),
    ),
    ...buildSection(
      "Cache misses",
      misses,
      ({ requestIndex, tokens, extraCost, cause }) =>
        formatRow("!", requestIndex, formatTokens(tokens), cause + formatExtraCost(extraCost)),
      `${misses.length}, ${formatTokens(sumTokens(misses))} tokens resent${formatExtraCost(missCost)}`,
    ),
    ...(otherSpikes.length > 0
      ? buildSection("Other large jumps", otherSpikes, (spike) => formatSpike(" ", spike))
      : []),
  ];
}
