import type { WindowUsage } from "../../accounting/window-usage.ts";
import type { Settings } from "../../settings/schema.ts";
import { parseThresholdTokens } from "../../settings/threshold.ts";

/** pi's `reserveTokens` can take most or all of a small window. The limit is then this share, up to `MIN_LIMIT_TOKENS`. */
const MIN_LIMIT_RATIO = 0.5;
const MIN_LIMIT_TOKENS = 12_000;

/** `budgetTokens` is the size from which a compaction may run, and `limitTokens` the size above which it must. */
export function getLimits(
  settings: Settings["compaction"],
  usage: WindowUsage,
): { budgetTokens: number; limitTokens: number } {
  const { contextWindow, compactAbove = contextWindow } = usage;
  return {
    budgetTokens: parseThresholdTokens(settings.budgetTokens, contextWindow),
    limitTokens: Math.max(compactAbove, Math.min(contextWindow * MIN_LIMIT_RATIO, MIN_LIMIT_TOKENS)),
  };
}
