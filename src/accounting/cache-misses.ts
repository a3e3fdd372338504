import { formatPlural } from "../utils/format.ts";
import type { RequestRecord } from "./branch-state.ts";
import { type CachingModel, getCacheLifetimeMs } from "./prompt-cache.ts";
import { getModelKey, getPromptTokens } from "./token-attribution.ts";

export interface CacheMiss {
  requestIndex: number;
  /** The tokens that had been sent before, but were not read from the cache. */
  tokens: number;
  /** The dollars beyond the cost of reading them from the cache; 0 if the rates are unknown. */
  extraCost: number;
  cause: string;
}

/** Providers cache in blocks, so a smaller shortfall is not a miss. */
const MAX_UNCACHED_TOKENS = 2048;

function formatIdleTime(idleMs: number): string {
  const minutes = Math.round(idleMs / 60_000);
  if (minutes < 120) return formatPlural(minutes, "idle minute");
  const hours = Math.round(minutes / 60);
  return hours < 48 ? formatPlural(hours, "idle hour") : formatPlural(Math.round(hours / 24), "idle day");
}

/** A cache that had expired, or that belongs to another model, would have missed without any later change. */
function formatCause(request: RequestRecord, previousRequest: RequestRecord, lifetimeMs: number): string {
  if (getModelKey(request.response) !== getModelKey(previousRequest.response)) return "the model changed";
  if (request.idleMs > lifetimeMs) return `after ${formatIdleTime(request.idleMs)}`;
  if (request.rewriteKind) return `after ${request.rewriteKind}`;
  if (request.hasPrefixChanged) return "the system prompt or the tools changed";
  if (request.hasContextEdit) return "an extension edited the history";
  return "the prompt changed, or the provider lost it";
}

/** Largest first. A model that never reports cache usage has no misses. `model` gives the cache's lifetime. */
export function findCacheMisses(requests: readonly RequestRecord[], model?: CachingModel): CacheMiss[] {
  const lifetimeMs = getCacheLifetimeMs(model);
  const readRatesByModel = new Map<string, number>();
  for (const { response } of requests) {
    const { cacheRead, cacheWrite, cost } = response.usage;
    if (cacheRead > 0) readRatesByModel.set(getModelKey(response), (cost?.cacheRead ?? 0) / cacheRead);
    else if (cacheWrite > 0) readRatesByModel.getOrInsert(getModelKey(response), 0);
  }
  return requests
    .flatMap((request, index) => {
      const [previousRequest, { response }] = [requests[index - 1], request];
      const readRate = readRatesByModel.get(getModelKey(response));
      if (!previousRequest || readRate === undefined) return [];
      const { input, cacheRead, cacheWrite, cost } = response.usage;
      const tokens = Math.min(getPromptTokens(previousRequest.response), getPromptTokens(response)) - cacheRead;
      if (tokens <= MAX_UNCACHED_TOKENS) return [];
      const paidRate = ((cost?.input ?? 0) + (cost?.cacheWrite ?? 0)) / (input + cacheWrite);
      const extraCost = Math.max(0, tokens * (paidRate - readRate));
      return { requestIndex: index, tokens, extraCost, cause: formatCause(request, previousRequest, lifetimeMs) };
    })
    .sort((a, b) => b.tokens - a.tokens);
}
