import { allocateProportionally } from "../accounting/allocation.ts";
import type { ContextItem, ItemCategory } from "../accounting/items.ts";
import { getTokenLimit, hasCompactionThreshold, type WindowUsage } from "../accounting/window-usage.ts";
import { formatCount, formatPercent, formatTokens } from "../utils/format.ts";

export type UsageSegment = ItemCategory | "available" | "buffer";

export const SEGMENT_LABELS: Readonly<Record<UsageSegment, string>> = {
  systemPrompt: "System prompt",
  systemTools: "System tools (schemas)",
  tools: "Tools (calls, results)",
  skills: "Skills (loaded)",
  messages: "Messages",
  other: "Unattributed",
  available: "Available",
  buffer: "Auto-compact buffer",
};

/** The tokens in each segment of the window. Usage reduces "available" first, and then "buffer". */
export function computeSegments(items: readonly ContextItem[], usage: WindowUsage): Map<UsageSegment, number> {
  const { tokens, contextWindow } = usage;
  const segments = new Map(Object.keys(SEGMENT_LABELS).map((segment) => [segment as UsageSegment, 0]));
  for (const item of items) segments.set(item.category, (segments.get(item.category) ?? 0) + item.tokens);
  const availableTokens = Math.max(0, getTokenLimit(usage) - tokens);
  segments.set("available", availableTokens).set("buffer", Math.max(0, contextWindow - tokens - availableTokens));
  if (segments.get("other") === 0) segments.delete("other");
  return segments;
}

export const GRID_COLUMNS = 10;
export const GRID_ROWS = 5;

export function buildUsageGrid(segments: ReadonlyMap<UsageSegment, number>): UsageSegment[] {
  const cellCounts = allocateProportionally(GRID_COLUMNS * GRID_ROWS, [...segments.values()]);
  return [...segments.keys()].flatMap((segment, index) => Array<UsageSegment>(cellCounts[index] ?? 0).fill(segment));
}

/** Prefixed with ~ unless it is `measured` or zero. */
export const formatTokenCount = (tokens: number, measured: boolean): string =>
  `${measured || tokens === 0 ? "" : "~"}${formatCount(tokens)}`;

export function formatUsage({ tokens, basis, exact, contextWindow }: WindowUsage): string {
  const estimateText = basis === "provider" ? "latest changes estimated" : "estimated until the next response";
  const windowText =
    contextWindow > 0
      ? ` / ${formatCount(contextWindow)} tokens (${formatPercent(tokens, contextWindow, 1)})`
      : " tokens";
  return `${formatTokenCount(tokens, exact)}${windowText}, ${exact ? "as the provider counted" : estimateText}`;
}

/** `budgetTokens` is the context size from which extractive compaction may run. */
export function formatRemainingTokens(usage: WindowUsage, budgetTokens: number | undefined): string {
  const { tokens, exact, contextWindow } = usage;
  if (contextWindow <= 0) return "The window size is unknown";
  const limitTokens = getTokenLimit(usage);
  const differenceText = formatTokenCount(Math.abs(limitTokens - tokens), exact);
  if (!hasCompactionThreshold(usage))
    return tokens > limitTokens
      ? `${differenceText} tokens over the window size; auto-compaction is off`
      : `${differenceText} safe tokens left; auto-compaction is off`;
  if (tokens >= limitTokens)
    return `Compaction threshold reached: ${differenceText} tokens over ${formatTokens(limitTokens)}`;
  if (budgetTokens === undefined || budgetTokens >= limitTokens)
    return `${differenceText} safe tokens left before auto-compaction`;
  return `${differenceText} safe tokens left; auto-compaction runs between ${formatTokens(budgetTokens)} and ${formatTokens(limitTokens)}`;
}
