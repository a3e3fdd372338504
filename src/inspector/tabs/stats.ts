import { setTimeout as sleep } from "node:timers/promises";
import type { Theme, ThemeColor } from "@mariozechner/pi-coding-agent";
import { wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { sumBy, sumTokens } from "../../accounting/allocation.ts";
import { findCacheMisses } from "../../accounting/cache-misses.ts";
import type { ContextItem } from "../../accounting/items.ts";
import { sumRecordedCost } from "../../accounting/recorded-cost.ts";
import { getTokenLimit, type WindowUsage } from "../../accounting/window-usage.ts";
import { createBlock, createPreformattedBlock, EMPTY_BLOCK, type TextBlock } from "../../ui/document.ts";
import { Pager } from "../../ui/pager.ts";
import { formatCount, formatDollars, formatPercent, formatPlural, formatTokens } from "../../utils/format.ts";
import { getRecommendations } from "../recommendations.ts";
import type { InspectorSnapshot } from "../snapshot.ts";
import {
  buildUsageGrid,
  computeSegments,
  formatRemainingTokens,
  formatTokenCount,
  formatUsage,
  GRID_COLUMNS,
  GRID_ROWS,
  SEGMENT_LABELS,
  type UsageSegment,
} from "../totals.ts";
import { type TabContext, type TabDefinition, TEXT_TAB_HINTS } from "./tab.ts";

/** Each segment has its own symbol, so that the grid is readable without color. */
const SEGMENT_STYLES: Readonly<Record<UsageSegment, [symbol: string, color: ThemeColor]>> = {
  systemPrompt: ["▲", "customMessageLabel"],
  systemTools: ["▼", "mdLink"],
  tools: ["●", "warning"],
  skills: ["◆", "error"],
  messages: ["■", "success"],
  other: ["?", "muted"],
  available: ["·", "muted"],
  buffer: ["×", "dim"],
};

const PROMPT_SECTION_LABELS: readonly [ContextItem["kind"], string][] = [
  ["systemPrompt", "base"],
  ["contextFile", "context files"],
  ["skillList", "skill list"],
  ["promptAddition", "extensions' additions"],
];

const LABEL_WIDTH = 23;
const GRID_WIDTH = 2 * GRID_COLUMNS + 3;
const LEGEND_WIDTH = 43;
/** Lets pi write the first frame before the pruning plan is computed. */
const RECOMMENDATION_DELAY_MS = 5;

/** The values that need a pass over the session. */
interface Statistics {
  segments: ReadonlyMap<UsageSegment, number>;
  estimatedSegments: ReadonlySet<UsageSegment>;
  promptSections: { label: string; tokens: number }[];
  costText: string | undefined;
  /** Computed after the first frame, because it needs a pruning plan. */
  recommendations?: string[];
}

const statisticsCache = new WeakMap<InspectorSnapshot, Statistics>();

function formatCost({ branch, model }: InspectorSnapshot): string | undefined {
  const cost = sumRecordedCost(branch.entries);
  const misses = findCacheMisses(branch.requests, model);
  const missesText = formatPlural(misses.length, "cache miss", "cache misses");
  if (cost === 0)
    return misses.length > 0 ? `${missesText} resent ~${formatTokens(sumTokens(misses))} tokens` : undefined;
  const missCost = sumBy(misses, ({ extraCost }) => extraCost);
  const missCostText = misses.length > 0 ? `, of which ~${formatDollars(missCost)} for ${missesText}` : "";
  return `${formatDollars(cost)} spent on ${formatPlural(branch.requests.length, "request")}${missCostText}`;
}

function computeStatistics(snapshot: InspectorSnapshot): Statistics {
  const { items, usage } = snapshot;
  const promptItems = items.filter(({ category }) => category === "systemPrompt");
  return {
    segments: computeSegments(items, usage),
    estimatedSegments: new Set(items.filter((item) => !item.measured && item.tokens > 0).map((item) => item.category)),
    promptSections: PROMPT_SECTION_LABELS.map(([kind, label]) => ({
      label,
      tokens: sumTokens(promptItems.filter((item) => item.kind === kind)),
    })).filter(({ tokens }) => tokens > 0),
    costText: formatCost(snapshot),
  };
}

/** Cached for each snapshot. */
export const getStatistics = (snapshot: InspectorSnapshot): Statistics =>
  statisticsCache.getOrInsertComputed(snapshot, computeStatistics);

const renderSymbol = (segment: UsageSegment, theme: Theme): string =>
  theme.fg(SEGMENT_STYLES[segment][1], SEGMENT_STYLES[segment][0]);

function renderLegend(usage: WindowUsage, statistics: Statistics, theme: Theme): string[] {
  const { segments, estimatedSegments, promptSections } = statistics;
  const formatRow = (label: string, tokens: number, measured: boolean): string =>
    label.padEnd(LABEL_WIDTH) + formatTokenCount(tokens, measured).padStart(11);
  const sectionRows = promptSections.map(({ label, tokens }) =>
    theme.fg("muted", `  ${formatRow(`  ${label}`, tokens, false)}`),
  );
  return [...segments].flatMap(([segment, segmentTokens]) => {
    // The grid shows the unused part of the buffer, and the legend its configured size.
    const tokens = segment === "buffer" ? usage.contextWindow - getTokenLimit(usage) : segmentTokens;
    const measured = segment === "available" ? usage.exact : !estimatedSegments.has(segment);
    const percentText = formatPercent(tokens, usage.contextWindow, 1).padStart(7);
    const row = `${renderSymbol(segment, theme)} ${formatRow(SEGMENT_LABELS[segment], tokens, measured)}${percentText}`;
    return segment === "systemPrompt" ? [row, ...sectionRows] : [row];
  });
}

function renderGrid({ segments }: Statistics, theme: Theme): string[] {
  const cells = buildUsageGrid(segments).map((segment) => renderSymbol(segment, theme));
  const rows = Array.from(
    { length: GRID_ROWS },
    (_, row) => `${cells.slice(row * GRID_COLUMNS, (row + 1) * GRID_COLUMNS).join(" ")}    `,
  );
  return [...rows, theme.fg("dim", "2% per block".padEnd(GRID_WIDTH))];
}

function buildStatsBlocks({ snapshot, theme, width, height }: TabContext, statistics: Statistics): TextBlock[] {
  const { modelName, usage, budgetTokens } = snapshot;
  const { costText, recommendations } = statistics;
  const grid = renderGrid(statistics, theme);
  const legend = renderLegend(usage, statistics, theme);
  const chart =
    width >= GRID_WIDTH + LEGEND_WIDTH
      ? legend.map((row, index) => (grid[index] ?? " ".repeat(GRID_WIDTH)) + row)
      : [...grid, ...legend];
  const isOverLimit = usage.contextWindow > 0 && usage.tokens >= getTokenLimit(usage);
  const blocks = [
    createBlock(modelName, "heading"),
    createBlock(formatUsage(usage)),
    createBlock(formatRemainingTokens(usage, budgetTokens), isOverLimit ? "error" : "success"),
    ...(costText ? [createBlock(costText)] : []),
    EMPTY_BLOCK,
    ...chart.map(createPreformattedBlock),
    EMPTY_BLOCK,
    createBlock("Next", "heading"),
  ];
  const recommendationLines = (recommendations ?? []).flatMap((text) =>
    wrapTextWithAnsi(text, Math.max(2, width - 2)).map((line, index) => `${index === 0 ? "-" : " "} ${line}`),
  );
  blocks.push(...recommendationLines.map(createPreformattedBlock));
  return blocks.length > height ? blocks.filter((block) => block !== EMPTY_BLOCK) : blocks;
}

export const createStatsTab = (estimatePrunableTokens: () => Promise<number>): TabDefinition => ({
  name: "Stats",
  isSizeDependent: true,
  createScreen(context) {
    const { snapshot, theme } = context;
    const statistics = getStatistics(snapshot);
    const createView = (): Pager => new Pager(buildStatsBlocks(context, statistics), theme);
    const screen = { view: createView(), hints: TEXT_TAB_HINTS };
    if (!statistics.recommendations)
      context.runGuarded(async () => {
        await sleep(RECOMMENDATION_DELAY_MS, undefined, { signal: context.signal });
        statistics.recommendations = getRecommendations(snapshot, await estimatePrunableTokens());
        screen.view = createView();
      });
    return screen;
  },
});

/** The text for the modes that have no overlay. */
export function formatSummary({ modelName, usage, items, budgetTokens }: InspectorSnapshot): string {
  const segmentsText = [...computeSegments(items, usage)]
    .filter(([segment]) => segment !== "buffer")
    .map(([segment, tokens]) => `${SEGMENT_LABELS[segment]} ${formatCount(tokens)}`)
    .join(" · ");
  return [`${modelName}: ${formatUsage(usage)}`, segmentsText, formatRemainingTokens(usage, budgetTokens)].join("\n");
}
