import { sumTokens } from "../accounting/allocation.ts";
import { type ContextItem, getItemPart, isPrefixItem } from "../accounting/items.ts";
import { formatSource } from "../accounting/sources.ts";
import { getTokenLimit } from "../accounting/window-usage.ts";
import { toContentBlocks } from "../session/content-refs.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import { formatPercent, formatPlural, formatTokens, sanitizeLine, truncateLabel } from "../utils/format.ts";
import { formatGroupName, groupItems, removeMcpPrefix } from "./groups.ts";
import type { InspectorSnapshot } from "./snapshot.ts";

interface Recommendation {
  /** The expected saving, by which recommendations are ranked. */
  savedTokens: number;
  text: string;
}

const MIN_SAVED_TOKENS = 1000;
const MAX_RECOMMENDATION_COUNT = 3;
/** Before this many requests, a tool without calls is not reported as unused. */
const MIN_REQUEST_COUNT_FOR_UNUSED = 20;
/** Compaction is recommended above this ratio of the token limit. */
const HIGH_USAGE_RATIO = 0.7;
/** The assumed saving from compacting or shortening something, as a ratio of its size. */
const SHORTENING_RATIO = 0.5;

const formatName = (name: string): string => truncateLabel(sanitizeLine(removeMcpPrefix(name)));

function recommendCompaction({ usage, budgetTokens }: InspectorSnapshot, prunableTokens: number): Recommendation[] {
  const { tokens, contextWindow } = usage;
  if (contextWindow <= 0) return [];
  const isNearLimit = tokens - prunableTokens > HIGH_USAGE_RATIO * getTokenLimit(usage);
  if (!isNearLimit && tokens < (budgetTokens ?? Number.POSITIVE_INFINITY)) return [];
  const text =
    budgetTokens === undefined
      ? `The window is ${formatPercent(tokens, contextWindow)} full. Run /compact between tasks, or start /new.`
      : "Compaction will run automatically. To run it now, use /context-compact.";
  return [{ savedTokens: SHORTENING_RATIO * tokens, text }];
}

function recommendPruningLargestAction({
  items,
  branch,
  cwd,
  settings,
  activeToolNames,
}: InspectorSnapshot): Recommendation[] {
  if (!settings.pruning.enabled || !activeToolNames.has(RECALL_TOOL_NAME)) return [];
  const isPrunable = (item: ContextItem): boolean => {
    const part = getItemPart(item);
    return part?.key !== undefined && !part.pruned && !branch.pruneState.pins.has(part.key);
  };
  // All items are grouped, so that a group has the same count as in Top.
  const toolItems = items.filter(({ category }) => category === "tools");
  const [largest] = groupItems(toolItems, "action", cwd)
    .map((group) => ({ group, savedTokens: sumTokens(group.items.filter(isPrunable)) }))
    .sort((a, b) => b.savedTokens - a.savedTokens);
  if (!largest) return [];
  const { group, savedTokens } = largest;
  const name = formatGroupName({ name: formatName(group.name), count: group.count });
  return [
    {
      savedTokens,
      text: `${name} uses ~${formatTokens(group.tokens)}. To prune it, select it in the Top tab and press d.`,
    },
  ];
}

/** Includes calls that were compacted. */
function getCalledToolNames({ branch }: InspectorSnapshot): Set<string> {
  const names = new Set<string>();
  for (const { response } of branch.requests)
    for (const block of toContentBlocks(response.content)) if (block.type === "toolCall") names.add(block.name);
  return names;
}

function recommendSwitchingOffTools(
  snapshot: InspectorSnapshot,
  prefixItems: readonly ContextItem[],
): Recommendation[] {
  const calledNames = getCalledToolNames(snapshot);
  const hasEnoughRequests = snapshot.branch.requests.length >= MIN_REQUEST_COUNT_FOR_UNUSED;
  const definitions = prefixItems.filter(
    ({ kind, source, toolName = "" }) =>
      kind === "toolSchema" &&
      source.kind !== "pi" &&
      toolName !== RECALL_TOOL_NAME &&
      snapshot.activeToolNames.has(toolName),
  );
  return groupItems(definitions, "source", snapshot.cwd).flatMap(({ name, count, items }) => {
    const unusedItems = items.filter(({ toolName = "" }) => !calledNames.has(toolName));
    if (unusedItems.length < count && !hasEnoughRequests) return [];
    const savedTokens = sumTokens(unusedItems);
    const toolsText =
      unusedItems.length < count
        ? `${formatPlural(unusedItems.length, "unused tool")} of ${count}`
        : formatPlural(count, hasEnoughRequests ? "unused tool" : "tool");
    const text = `${formatName(name)} adds ~${formatTokens(savedTokens)} to every request for ${toolsText}. To switch tools off, select them in the Top tab and press t.`;
    return { savedTokens, text };
  });
}

function recommendShorteningPrompt(prefixItems: readonly ContextItem[]): Recommendation[] {
  const recommendations = prefixItems
    .filter(({ source }) => source.kind === "file")
    .map(({ source, tokens }) => ({
      savedTokens: SHORTENING_RATIO * tokens,
      text: `${formatName(source.name)} adds ~${formatTokens(tokens)} to every request. Shorten that file.`,
    }));
  const skills = prefixItems.filter(({ source }) => source.kind === "skill").sort((a, b) => b.tokens - a.tokens);
  const tokens = sumTokens(skills);
  if (skills[0])
    recommendations.push({
      savedTokens: SHORTENING_RATIO * tokens,
      text: `The skill list adds ~${formatTokens(tokens)} to every request, most for ${formatName(formatSource(skills[0].source))}.`,
    });
  return recommendations;
}

/** Two or three next steps, with the largest expected saving first. */
export function getRecommendations(snapshot: InspectorSnapshot, prunableTokens: number): string[] {
  const prefixItems = snapshot.items.filter(isPrefixItem);
  const texts = [
    { savedTokens: prunableTokens, text: `/context-prune frees ~${formatTokens(prunableTokens)} of old tool output.` },
    ...recommendCompaction(snapshot, prunableTokens),
    ...recommendPruningLargestAction(snapshot),
    ...recommendSwitchingOffTools(snapshot, prefixItems),
    ...recommendShorteningPrompt(prefixItems),
  ]
    .filter(({ savedTokens }) => savedTokens >= MIN_SAVED_TOKENS)
    .sort((a, b) => b.savedTokens - a.savedTokens)
    .slice(0, MAX_RECOMMENDATION_COUNT)
    .map(({ text }) => text);
  if (texts.length === 0) texts.push("Nothing is large enough to be worth removing.");
  if (texts.length === 1) texts.push("The Top tab (key 6) ranks everything in the window by tokens.");
  return texts;
}
