import type { PromptRates } from "../../accounting/prompt-cache.ts";
import type { CompactionTrigger } from "../../session/compaction-entry.ts";

/** A message at which the tail can start without separating a call from its result. */
export interface CutPoint {
  entryIndex: number;
  /** The tokens and the responses from this message to the end of the context. */
  tailTokens: number;
  tailRequestCount: number;
}

export interface LayoutInput {
  trigger: CompactionTrigger;
  contextTokens: number;
  /** The tokens of all messages, including an earlier summary. The rest is the system prompt and the tools. */
  messageTokens: number;
  contextWindow: number;
  /** The size above which pi compacts. */
  limitTokens: number;
  budgetTokens: number;
  /** pi's setting for the size of the tail. */
  keepRecentTokens: number;
  /** 0 by default; higher while the model keeps fetching removed content. */
  retentionLevel: number;
  /** Oldest first. The first one is the oldest message in the context. */
  cutPoints: readonly CutPoint[];
  /** The entry from which the material for the current prompt has not been used by an edit or an answer. */
  unusedEntryIndex: number;
}

export interface Layout {
  /** Undefined if not even the latest response and its results fit. */
  cutPoint: CutPoint | undefined;
  maxSummaryTokens: number;
}

export type SkipReason = "belowBudget" | "nothingToRemove" | "smallSaving" | "rebuildNotRepaid";

export const KEPT_REQUEST_COUNT = 20;
/** Unused material stays until the context reaches this multiple of the budget. */
const UNUSED_BUDGET_FACTOR = 2;
/** An early compaction must free this share of the context, so that it is rare. */
const MIN_SAVING_RATIO = 0.4;
const SUMMARY_BUDGET_RATIO = 0.2;
/** Shares of the space between the system prompt and pi's limit. */
const SUMMARY_SPACE_RATIO = 0.45;
const TAIL_SPACE_RATIO = 0.2;
/** The maximum size of a summary, as a share of the messages that it replaces. */
const REMOVED_RATIO = 0.3;
const REMOVED_RATIO_AT_LIMIT = 0.65;
const MIN_SUMMARY_TOKENS = 1500;
const MAX_SUMMARY_TOKENS = 48_000;
/** A provider can overflow below the declared window, so the retry must be well below the rejected size. */
const OVERFLOW_LIMIT_RATIO = 0.8;
/** Results that the model has not seen yet may fill the window up to this reserve for the next response. */
const OUTPUT_RESERVE_TOKENS = 12_288;
const MAX_OUTPUT_RESERVE_RATIO = 0.25;
/** A session is expected to continue for a third of the requests that it has made, up to this count. */
const MAX_EXPECTED_REQUEST_COUNT = 100;
/** Typical of providers with a prompt cache. Assumed for models without prices. */
const DEFAULT_RATES: PromptRates = { input: 1, cacheRead: 0.1, cacheWrite: 1.25 };

const getRetentionFactor = (retentionLevel: number): number => 1 + retentionLevel / 2;

function getSummaryLimit({ budgetTokens, retentionLevel }: LayoutInput, ...otherLimits: number[]): number {
  const budgetLimit = budgetTokens * SUMMARY_BUDGET_RATIO * getRetentionFactor(retentionLevel);
  return Math.floor(Math.max(MIN_SUMMARY_TOKENS, Math.min(MAX_SUMMARY_TOKENS, budgetLimit, ...otherLimits)));
}

/** The tokens that messages may take below the limit. A prefix that fills most of it still leaves a quarter. */
function getMessageSpace({ trigger, limitTokens, contextTokens, messageTokens }: LayoutInput): number {
  const limit = trigger === "overflow" ? Math.min(limitTokens, contextTokens * OVERFLOW_LIMIT_RATIO) : limitTokens;
  return Math.max(limit - Math.max(0, contextTokens - messageTokens), limit / 4);
}

/** Below pi's limit nothing forces a compaction, so the recent requests and the unused material stay. */
function selectEarlyLayout(input: LayoutInput): Layout | { skipReason: SkipReason } {
  const { contextTokens, messageTokens, budgetTokens, cutPoints, unusedEntryIndex } = input;
  const retentionFactor = getRetentionFactor(input.retentionLevel);
  if (contextTokens < budgetTokens * retentionFactor) return { skipReason: "belowBudget" };
  const keepsUnused = contextTokens <= UNUSED_BUDGET_FACTOR * budgetTokens;
  const cutPoint = cutPoints.findLast(
    ({ tailRequestCount, entryIndex }) =>
      tailRequestCount >= KEPT_REQUEST_COUNT * retentionFactor && (!keepsUnused || entryIndex <= unusedEntryIndex),
  );
  if (!cutPoint || cutPoint === cutPoints[0]) return { skipReason: "nothingToRemove" };
  const removedTokens = messageTokens - cutPoint.tailTokens;
  if (removedTokens < contextTokens * MIN_SAVING_RATIO) return { skipReason: "smallSaving" };
  const spaceLimit = getMessageSpace(input) * SUMMARY_SPACE_RATIO;
  return { cutPoint, maxSummaryTokens: getSummaryLimit(input, spaceLimit, removedTokens * REMOVED_RATIO) };
}

/** At pi's limit or on a command, the tail is limited by its size. */
function selectForcedLayout(input: LayoutInput): Layout | { skipReason: SkipReason } {
  const { trigger, contextTokens, messageTokens, contextWindow, cutPoints } = input;
  const spaceTokens = getMessageSpace(input);
  const spaceLimit = spaceTokens * SUMMARY_SPACE_RATIO;
  const maxTailTokens = Math.min(input.keepRecentTokens, spaceTokens * TAIL_SPACE_RATIO);
  const shortCut = cutPoints.find(
    ({ tailTokens }) => tailTokens <= maxTailTokens * getRetentionFactor(input.retentionLevel),
  );
  // The latest response and the results that the model has not seen yet stay, unless they overflow the window.
  const cutPoint = shortCut?.tailRequestCount
    ? shortCut
    : cutPoints.findLast(({ tailRequestCount }) => tailRequestCount > 0);
  if (!cutPoint) return { skipReason: "nothingToRemove" };
  const removedTokens = messageTokens - cutPoint.tailTokens;
  const windowTokens = trigger === "overflow" ? Math.min(contextTokens, contextWindow) : contextWindow;
  const maxContextTokens = windowTokens - Math.min(OUTPUT_RESERVE_TOKENS, windowTokens * MAX_OUTPUT_RESERVE_RATIO);
  const freeTokens = maxContextTokens - (contextTokens - removedTokens);
  if (cutPoint !== shortCut && freeTokens < MIN_SUMMARY_TOKENS && cutPoint.tailTokens > spaceTokens / 2)
    return { cutPoint: shortCut, maxSummaryTokens: getSummaryLimit(input, spaceLimit) };
  if (cutPoint === cutPoints[0] && (trigger !== "overflow" || removedTokens <= 0))
    return { skipReason: "nothingToRemove" };
  return {
    cutPoint,
    maxSummaryTokens: getSummaryLimit(
      input,
      spaceLimit,
      removedTokens * (trigger === "command" ? REMOVED_RATIO : REMOVED_RATIO_AT_LIMIT),
      freeTokens,
    ),
  };
}

/** Chooses the tail and the size of the summary. */
export const selectLayout = (input: LayoutInput): Layout | { skipReason: SkipReason } =>
  input.trigger === "budget" ? selectEarlyLayout(input) : selectForcedLayout(input);

export interface SavingInput {
  tokensBefore: number;
  tokensAfter: number;
  /** The tokens of `tokensAfter` that would be read from the cache without the compaction. 0 if the cache is cold. */
  rebuiltTokens: number;
  ratesBefore: PromptRates;
  ratesAfter: PromptRates;
  /** The number of requests that the session has made. */
  requestCount: number;
}

/** Why an early compaction with this result should wait; undefined if it should run now. */
export function evaluateSaving(input: SavingInput): SkipReason | undefined {
  const { tokensBefore, tokensAfter, rebuiltTokens, requestCount } = input;
  if (tokensBefore - tokensAfter < tokensBefore * MIN_SAVING_RATIO) return "smallSaving";
  const [before, after] =
    input.ratesBefore.input > 0 ? [input.ratesBefore, input.ratesAfter] : [DEFAULT_RATES, DEFAULT_RATES];
  const savingPerRequest = tokensBefore * before.cacheRead - tokensAfter * after.cacheRead;
  const rebuildCost = rebuiltTokens * (after.cacheWrite - after.cacheRead);
  const expectedRequestCount = Math.min(requestCount / 3, MAX_EXPECTED_REQUEST_COUNT);
  return savingPerRequest * expectedRequestCount >= rebuildCost ? undefined : "rebuildNotRepaid";
}
