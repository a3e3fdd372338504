import { getTokenLimit, type WindowUsage } from "../accounting/window-usage.ts";
import type { Settings } from "../settings/schema.ts";
import { parseThresholdTokens } from "../settings/threshold.ts";

export type AlertSettings = Settings["alerts"];

/** A context size at which to alert. */
export interface AlertThreshold {
  tokens: number;
  urgent: boolean;
}

export interface AlertState {
  /** The highest threshold that has alerted and has not been re-armed. */
  alerted?: AlertThreshold;
  lastAlertAtMs?: number;
}

export interface AlertDecision {
  state: AlertState;
  /** The threshold to alert now. */
  fire?: AlertThreshold;
  /** Set while a crossing waits for the cooldown to end. */
  dueInMs?: number;
}

export interface PolicyInput {
  /** Undefined until a response has arrived: in a new session, and after a compaction. */
  tokens: number | undefined;
  thresholds: readonly AlertThreshold[];
  nowMs: number;
  cooldownMs: number;
  /** After a prune or a branch switch any decrease is real. Between turns a small one is estimation error. */
  ignoreHysteresis?: boolean;
  /** Automatic compaction is expected to resolve a crossing, which therefore stays armed without alerting. */
  isDeferred?: boolean;
}

const DEFAULT_THRESHOLD_TOKENS = 100_000;
const MAX_THRESHOLD_RATIO = 0.9;
const URGENT_RATIO = 0.95;
const REARM_RATIO = 0.95;

/** Ascending, and all below the token limit. Only the last can be urgent. */
export function resolveThresholds({ thresholdTokens, urgent }: AlertSettings, usage: WindowUsage): AlertThreshold[] {
  const limitTokens = getTokenLimit(usage);
  const maxTokens = Math.floor(limitTokens * MAX_THRESHOLD_RATIO);
  if (maxTokens <= 0) return [];
  const tokenCounts = [thresholdTokens ?? Math.min(DEFAULT_THRESHOLD_TOKENS, maxTokens)]
    .flat()
    .map((threshold) => parseThresholdTokens(threshold, usage.contextWindow))
    .map((tokens) => (tokens < limitTokens ? tokens : maxTokens));
  const thresholds = [...new Set(tokenCounts)].sort((a, b) => a - b).map((tokens) => ({ tokens, urgent: false }));
  const highestTokens = Math.max(...tokenCounts);
  const defaultUrgentTokens = Math.floor(limitTokens * URGENT_RATIO);
  const urgentTokens =
    defaultUrgentTokens > highestTokens ? defaultUrgentTokens : Math.floor((highestTokens + limitTokens) / 2);
  return urgent && urgentTokens > highestTokens ? [...thresholds, { tokens: urgentTokens, urgent }] : thresholds;
}

/** The highest of `thresholds` that `tokens` has reached. */
export const findReachedThreshold = (
  thresholds: readonly AlertThreshold[],
  tokens: number,
): AlertThreshold | undefined => thresholds.findLast((threshold) => tokens >= threshold.tokens);

/** An urgent threshold takes precedence over every other, including those of a model with a larger window. */
const getRank = (threshold: AlertThreshold | undefined): number =>
  threshold?.urgent ? Number.POSITIVE_INFINITY : (threshold?.tokens ?? 0);

/** Fires once per crossing, however many thresholds it passes. The cooldown delays all but the urgent alert. */
export function evaluateAlertPolicy(
  previousState: AlertState,
  { tokens, thresholds, nowMs, cooldownMs, ignoreHysteresis, isDeferred }: PolicyInput,
): AlertDecision {
  if (tokens === undefined) return { state: previousState };
  const retained = findReachedThreshold(thresholds, ignoreHysteresis ? tokens : tokens / REARM_RATIO);
  const state =
    getRank(retained) < getRank(previousState.alerted) ? { ...previousState, alerted: retained } : previousState;

  const reached = findReachedThreshold(thresholds, tokens);
  if (isDeferred || getRank(reached) <= getRank(state.alerted)) return { state };
  const dueInMs = reached?.urgent || state.lastAlertAtMs === undefined ? 0 : state.lastAlertAtMs + cooldownMs - nowMs;
  return dueInMs > 0 ? { state, dueInMs } : { state: { alerted: reached, lastAlertAtMs: nowMs }, fire: reached };
}

/** The highest of `alerts.costThreshold` that `costDollars` has reached, if it is above `alertedDollars`. */
export function findDueCostThreshold(
  costThreshold: AlertSettings["costThreshold"],
  costDollars: number,
  alertedDollars: number,
): number | undefined {
  const reachedDollars = Math.max(...[costThreshold ?? []].flat().filter((dollars) => costDollars >= dollars));
  return reachedDollars > alertedDollars ? reachedDollars : undefined;
}
