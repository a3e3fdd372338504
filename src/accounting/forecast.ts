import type { Settings } from "../settings/schema.ts";
import { parseThresholdTokens } from "../settings/threshold.ts";
import { formatCount, formatDuration, formatTokens } from "../utils/format.ts";
import { sumBy } from "./allocation.ts";
import type { BranchState, RequestRecord } from "./branch-state.ts";
import { findRuns, getRunDurationMs } from "./runs.ts";
import { getPromptTokens } from "./token-attribution.ts";
import { getTokenLimit, hasCompactionThreshold, type WindowUsage } from "./window-usage.ts";

interface Range {
  min: number;
  max: number;
}

/** How much more work fits below the next limit. */
export interface Forecast {
  /** "budget" is `compaction.budgetTokens`, "compaction" is pi's threshold, and "window" is the window's size. */
  limit: "budget" | "compaction" | "window";
  limitTokens: number;
  remainingTokens: number;
  /** Undefined if the limit is reached, or if there are too few requests to extrapolate from. */
  requestCount?: Range;
  /** The run time of those requests. Time between runs is excluded. */
  durationMs?: Range;
}

const MIN_SAMPLE_COUNT = 3;
const RECENT_REQUEST_COUNT = 200;
const MAX_MOVING_AVERAGE_LENGTH = 10;
/** Bounds the slow end relative to the mean, because a few tiny requests would otherwise forecast thousands more. */
const MAX_SLOWDOWN_FACTOR = 4;

/** The prompt growth of each request. Undefined for the first one, and after a compaction, prune or restore. */
export const getPromptGrowths = (requests: readonly RequestRecord[]): (number | undefined)[] =>
  requests.map(({ response, rewriteKind }, index) => {
    const previous = requests[index - 1];
    return previous && !rewriteKind ? getPromptTokens(response) - getPromptTokens(previous.response) : undefined;
  });

/** The 10th and 90th percentiles of the moving average of recent prompt growth. */
function estimateTokensPerRequest(requests: readonly RequestRecord[]): Range | undefined {
  const growths = getPromptGrowths(requests.slice(-RECENT_REQUEST_COUNT)).filter(
    (growth): growth is number => growth !== undefined && growth > 0,
  );
  if (growths.length < MIN_SAMPLE_COUNT) return undefined;
  const length = Math.min(MAX_MOVING_AVERAGE_LENGTH, Math.floor(growths.length / MIN_SAMPLE_COUNT));
  const averages = growths
    .slice(length - 1)
    .map((_, startIndex) => sumBy(growths.slice(startIndex, startIndex + length), (growth) => growth) / length)
    .sort((a, b) => a - b);
  const getQuantile = (quantile: number): number => averages[Math.round(quantile * (averages.length - 1))] ?? 1;
  const mean = sumBy(growths, (growth) => growth) / growths.length;
  return { min: Math.max(getQuantile(0.1), mean / MAX_SLOWDOWN_FACTOR), max: Math.max(getQuantile(0.9), mean) };
}

/** The mean over the latest runs that together have `RECENT_REQUEST_COUNT` requests. Includes tool execution. */
function estimateMsPerRequest({ entries }: BranchState): number {
  let [durationMs, requestCount] = [0, 0];
  for (const run of findRuns(entries).reverse()) {
    durationMs += getRunDurationMs(run);
    requestCount += run.requestCount;
    if (requestCount >= RECENT_REQUEST_COUNT) break;
  }
  return requestCount > 0 ? durationMs / requestCount : 0;
}

function findNextLimit(usage: WindowUsage, { compaction }: Settings): Pick<Forecast, "limit" | "limitTokens"> {
  const limitTokens = getTokenLimit(usage);
  if (!hasCompactionThreshold(usage)) return { limit: "window", limitTokens };
  const budgetTokens = parseThresholdTokens(compaction.budgetTokens, usage.contextWindow);
  return compaction.enabled && usage.tokens < budgetTokens && budgetTokens < limitTokens
    ? { limit: "budget", limitTokens: budgetTokens }
    : { limit: "compaction", limitTokens };
}

/** Undefined if the window's size is unknown. */
export function computeForecast(branch: BranchState, usage: WindowUsage, settings: Settings): Forecast | undefined {
  if (usage.contextWindow <= 0) return undefined;
  const { limit, limitTokens } = findNextLimit(usage, settings);
  const remainingTokens = Math.max(0, limitTokens - usage.tokens);
  const tokensPerRequest = remainingTokens > 0 && estimateTokensPerRequest(branch.requests);
  if (!tokensPerRequest) return { limit, limitTokens, remainingTokens };
  const min = Math.floor(remainingTokens / tokensPerRequest.max);
  const max = Math.ceil(remainingTokens / tokensPerRequest.min);
  const msPerRequest = estimateMsPerRequest(branch);
  const durationMs = msPerRequest > 0 ? { min: min * msPerRequest, max: max * msPerRequest } : undefined;
  return { limit, limitTokens, remainingTokens, requestCount: { min, max }, durationMs };
}

const LIMIT_NAMES: Readonly<Record<Forecast["limit"], string>> = {
  budget: "the compaction budget",
  compaction: "auto-compaction",
  window: "the window limit",
};

const formatRange = ({ min, max }: Range, formatValue: (value: number) => string): string =>
  [...new Set([min, max].map(formatValue))].join("–");

/** Such as "About 12–30 requests (4m–10m) until auto-compaction (184k)." */
export function formatForecast(forecast: Forecast | undefined): string {
  if (!forecast) return "No forecast: the window size is unknown.";
  const { limit, limitTokens, remainingTokens, requestCount, durationMs } = forecast;
  const limitText = `${LIMIT_NAMES[limit]} (${formatTokens(limitTokens)})`;
  if (remainingTokens === 0) return `No tokens remain before ${limitText}.`;
  if (!requestCount) return `${formatTokens(remainingTokens)} tokens until ${limitText}; too few requests to forecast.`;
  const durationText = durationMs ? ` (${formatRange(durationMs, formatDuration)})` : "";
  const noun = requestCount.max === 1 ? "request" : "requests";
  return `About ${formatRange(requestCount, formatCount)} ${noun}${durationText} until ${limitText}.`;
}
