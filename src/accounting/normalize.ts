import { scaleTokensToTotal, sumTokens } from "./allocation.ts";
import { type ContextItem, getItemPart } from "./items.ts";
import { PREFIX_SCALE } from "./request-prefix.ts";
import { UNKNOWN_SOURCE } from "./sources.ts";

const UNATTRIBUTED_TEXT = `The provider counts these tokens, but nothing in the session accounts for them. Likely causes: the prompt or
tools were larger when the last request was made, another extension added content, or the provider adds its own.`;

/**
 * Adds up to `deltaTokens` to `items`, clamping their total to `minFactor`–`maxFactor` times its current value.
 * Returns the unapplied tokens.
 */
function applyClampedDelta(
  deltaTokens: number,
  items: readonly ContextItem[],
  minFactor: number,
  maxFactor: number,
): number {
  const oldTotal = sumTokens(items);
  const newTotal = Math.min(
    Math.floor(oldTotal * maxFactor),
    Math.max(Math.ceil(oldTotal * minFactor), oldTotal + deltaTokens),
  );
  if (newTotal === oldTotal) return deltaTokens;
  const oldCounts = items.map(({ tokens }) => tokens);
  scaleTokensToTotal(newTotal, items);
  for (const [index, item] of items.entries()) item.measured &&= item.tokens === oldCounts[index];
  return deltaTokens - (newTotal - oldTotal);
}

/**
 * Subtracts `removedTokens` from `items` when the session does not record what was removed. Tools that trim history
 * start with the oldest results, so those are reduced first, and all other items keep their counts.
 */
export function subtractFromOldest(items: readonly ContextItem[], removedTokens: number): void {
  const { results = [], others = [] } = Object.groupBy(items, ({ kind }) =>
    kind === "toolResult" ? "results" : "others",
  );
  let remainingTokens = removedTokens;
  for (const item of [...results, ...others]) {
    if (remainingTokens <= 0) return;
    const subtractedTokens = Math.min(item.tokens, remainingTokens);
    remainingTokens -= subtractedTokens;
    Object.assign(item, { tokens: item.tokens - subtractedTokens, measured: false });
  }
}

/**
 * Makes the sum of `items` exactly `total`, adjusting the least certain counts first. Unless `isRequestKnown`, a
 * surplus can be unknown content, so it is not added to the conversation.
 */
export function normalizeToTotal(items: ContextItem[], total: number, isRequestKnown: boolean): ContextItem[] {
  const textItems = items.filter((item) => !getItemPart(item));
  const estimatedParts = items.filter((item) => getItemPart(item)?.isGroupMeasured === false);
  const thinkingParts = items.filter(({ kind }) => kind === "thinking");
  const steps: [items: ContextItem[], minFactor: number, maxFactor: number][] = [
    [textItems, PREFIX_SCALE.min, PREFIX_SCALE.max],
    [thinkingParts, 0, 1],
    [estimatedParts, 0.75, isRequestKnown ? 1.35 : 1],
    [textItems, 0.25, 1],
    [items, 0, 1],
  ];
  const tokens = steps.reduce((deltaTokens, step) => applyClampedDelta(deltaTokens, ...step), total - sumTokens(items));
  if (tokens === 0) return items;
  return [
    ...items,
    {
      kind: "unattributed",
      category: "other",
      label: "unattributed",
      tokens,
      measured: false,
      content: UNATTRIBUTED_TEXT,
      source: UNKNOWN_SOURCE,
    },
  ];
}
