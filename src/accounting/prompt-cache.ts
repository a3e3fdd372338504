import type { HostEntry } from "../host/types.ts";
import { isAbortedOrFailed } from "../session/history.ts";

/** Dollars per million prompt tokens. */
export interface PromptRates {
  input: number;
  cacheRead: number;
  cacheWrite: number;
}

/** The fields of pi's `Model` that describe its prompt cache. Only pi 1.x has `tiers` and `promptCache`. */
export interface CachingModel {
  cost?: PromptRates & { tiers?: readonly (PromptRates & { inputTokensAbove: number })[] };
  /** Lifetimes in seconds. */
  promptCache?: { short?: number; long?: number };
}

/** Assumed for models that declare no `promptCache`. */
const DEFAULT_LIFETIME_SECONDS = { short: 300, long: 3600 };
/** A cache write with long retention costs this multiple of the input rate. */
const LONG_RETENTION_WRITE_FACTOR = 2;

const getRetention = (): "short" | "long" => (process.env.PI_CACHE_RETENTION === "long" ? "long" : "short");

/**
 * The rates of a request with `promptTokens`; all 0 if `model` has no prices. pi lists 0 for a cache operation that
 * has no price of its own, which is billed as input.
 */
export function getPromptRates(model: CachingModel | undefined, promptTokens: number): PromptRates {
  const tier = model?.cost?.tiers
    ?.toSorted((a, b) => b.inputTokensAbove - a.inputTokensAbove)
    .find(({ inputTokensAbove }) => promptTokens > inputTokensAbove);
  const { input = 0, cacheRead = 0, cacheWrite = 0 } = tier ?? model?.cost ?? {};
  const isLongWrite = cacheWrite > input && getRetention() === "long";
  return {
    input,
    cacheRead: cacheRead || input,
    cacheWrite: isLongWrite ? LONG_RETENTION_WRITE_FACTOR * input : Math.max(cacheWrite, input),
  };
}

export function getCacheLifetimeMs(model: CachingModel | undefined): number {
  const retention = getRetention();
  return 1000 * (model?.promptCache?.[retention] ?? DEFAULT_LIFETIME_SECONDS[retention]);
}

/** Whether `entry` records a request that renewed the cache: a response, or a refresh by pi 1.x's cache warming. */
export function isCacheRefresh(entry: HostEntry): boolean {
  if (entry.type === "message") return entry.message.role === "assistant" && !isAbortedOrFailed(entry.message);
  return (entry.type as string) === "usage" && (entry as { kind?: string }).kind === "cache_warm";
}

/** Whether the next request on the branch `entries` will miss the cache even if the history stays unchanged. */
export function isCacheCold(
  entries: readonly HostEntry[],
  model: CachingModel | undefined,
  nowMs: number = Date.now(),
): boolean {
  const refreshIndex = entries.findLastIndex(isCacheRefresh);
  const refresh = entries[refreshIndex];
  if (!refresh || nowMs - Date.parse(refresh.timestamp) > getCacheLifetimeMs(model)) return true;
  const laterEntries = entries.slice(refreshIndex + 1);
  const selection = laterEntries.findLast((entry) => entry.type === "model_change");
  const cachedModel = (refresh.type === "message" ? refresh.message : refresh) as { provider: string; model: string };
  return (
    laterEntries.some(({ type }) => type === "compaction") ||
    (selection !== undefined &&
      (selection.provider !== cachedModel.provider || selection.modelId !== cachedModel.model))
  );
}

/** The dollars that writing `rebuiltTokens` of a prompt of `promptTokens` to the cache costs more than reading them. */
export function estimateRebuildCost(
  model: CachingModel | undefined,
  promptTokens: number,
  rebuiltTokens: number = promptTokens,
): number {
  const { cacheRead, cacheWrite } = getPromptRates(model, promptTokens);
  return (rebuiltTokens * (cacheWrite - cacheRead)) / 1e6;
}
