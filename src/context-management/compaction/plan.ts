import { sumTokens } from "../../accounting/allocation.ts";
import type { BranchState, ContextMessage } from "../../accounting/branch-state.ts";
import { measureText } from "../../accounting/estimate.ts";
import type { MessagePart } from "../../accounting/parts.ts";
import { type CachingModel, getPromptRates } from "../../accounting/prompt-cache.ts";
import {
  type CompactionTrigger,
  createCompactionDetails,
  findLatestCompaction,
  getCompactionDetails,
  type OwnCompactionDraft,
} from "../../session/compaction-entry.ts";
import type { HistoryItem, SessionHistory } from "../../session/history.ts";
import { getOutcome } from "../../session/outcome.ts";
import { isFileMutationTool } from "../../session/tool-calls.ts";
import { findProtectedItems, getItemContentKeys } from "../protected-items.ts";
import { KnownFiles } from "./files/known-files.ts";
import { type CutPoint, evaluateSaving, type LayoutInput, type SkipReason, selectLayout } from "./policy.ts";
import { getRetentionLevel } from "./retention.ts";
import { buildSummary, type Summary } from "./summary/build.ts";
import type { SummaryInput } from "./summary/input.ts";
import { RelevanceModel } from "./summary/relevance.ts";

export interface PlanInput
  extends Pick<LayoutInput, "contextTokens" | "contextWindow" | "limitTokens" | "budgetTokens" | "keepRecentTokens"> {
  branch: BranchState;
  model: CachingModel | undefined;
  isCacheCold: boolean;
  systemPrompt: string;
  isSkillPath(path: string): boolean;
}

export interface CompactionPlan {
  draft: OwnCompactionDraft;
  tokensAfter: number;
  sectionTokens: Summary["sectionTokens"];
  tailParts: MessagePart[];
  tailRequestCount: number;
}

/** pi wraps the summary in an introduction and tags. */
const SUMMARY_OVERHEAD_TOKENS = 30;
/** After an undo, an early compaction waits until the restored context has grown by this factor. */
const GROWTH_AFTER_UNDO = 1.25;

const knownFilesByHistory = new WeakMap<SessionHistory, KnownFiles>();

export const getKnownFiles = (history: SessionHistory): KnownFiles =>
  knownFilesByHistory.getOrInsertComputed(history, () => new KnownFiles(history)).update();

function listCutPoints(messages: readonly ContextMessage[], tokenScale: number): CutPoint[] {
  const cutPoints: CutPoint[] = [];
  let [tailTokens, tailRequestCount] = [0, 0];
  for (const { entryIndex, message, parts } of messages.toReversed()) {
    tailTokens += sumTokens(parts) * tokenScale;
    // Messages without parts, such as failed responses, are not sent.
    if (parts.length === 0 || message.role === "toolResult" || message.role === "compactionSummary") continue;
    if (message.role === "assistant") tailRequestCount++;
    cutPoints.push({ entryIndex, tailTokens, tailRequestCount });
  }
  return cutPoints.reverse();
}

/** The entry of the latest prompt, final answer or successful edit. What follows it has not been used yet. */
function findUnusedEntryIndex(history: SessionHistory): number {
  const item = history.items.findLast(
    (item) =>
      item.kind === "user" ||
      history.isFinalAnswer(item) ||
      (item.kind === "toolResult" && isFileMutationTool(item.call?.name ?? "") && !getOutcome(item).failed),
  );
  return item?.entryIndex ?? 0;
}

function findModelSummary({ entries }: BranchState, history: SessionHistory): SummaryInput["modelSummary"] {
  const entry = entries.findLast(
    (entry) => entry.type === "compaction" && (getCompactionDetails(entry)?.method ?? "summary") === "summary",
  );
  const id = entry && history.getEntryItems(entry.id)[0]?.id;
  if (entry?.type !== "compaction" || !id) return undefined;
  return { text: entry.summary.slice(0, getCompactionDetails(entry)?.modelSummaryLength), id };
}

/** The input of a summary of everything before the entry `firstKeptEntryIndex`. */
export function createSummaryInput(
  { branch, systemPrompt, isSkillPath }: PlanInput,
  firstKeptEntryIndex: number,
): SummaryInput {
  const history = branch.getHistory();
  const { pins, stubs } = branch.pruneState;
  const getStub = (item: HistoryItem): string | undefined =>
    stubs.size === 0
      ? undefined
      : getItemContentKeys(item, history.items)
          .map((key) => stubs.get(key))
          .find(Boolean);
  return {
    history,
    knownFiles: getKnownFiles(history),
    relevance: new RelevanceModel(history),
    tailIndex: history.items.findLastIndex(({ entryIndex }) => entryIndex < firstKeptEntryIndex) + 1,
    protectedItems: findProtectedItems(history, { pins, isSkillPath }),
    getStub,
    modelSummary: findModelSummary(branch, history),
    systemPrompt,
    countTokens: (text) => branch.attribution.estimate(measureText(text)),
  };
}

function isRecentlyUndone({ entries }: BranchState, contextTokens: number): boolean {
  const latest = findLatestCompaction(entries);
  const details = latest && getCompactionDetails(latest);
  return details?.method === "undo" && contextTokens < details.tokensAfter * GROWTH_AFTER_UNDO;
}

/** Computes a compaction without changing anything. */
export function planCompaction(
  input: PlanInput,
  trigger: CompactionTrigger,
): CompactionPlan | { skipReason: SkipReason } {
  const { branch, contextTokens, model } = input;
  if (trigger === "budget" && isRecentlyUndone(branch, contextTokens)) return { skipReason: "belowBudget" };
  const history = branch.getHistory();
  const tokenScale = branch.getTokenScale();
  const messageTokens = sumTokens(branch.getParts()) * tokenScale;
  const retentionLevel = getRetentionLevel(branch, getKnownFiles(history));
  const layout = selectLayout({
    ...input,
    trigger,
    messageTokens,
    retentionLevel,
    cutPoints: listCutPoints(branch.messages, tokenScale),
    unusedEntryIndex: findUnusedEntryIndex(history),
  });
  if ("skipReason" in layout) return layout;

  const { entryIndex = branch.entries.length, tailTokens = 0, tailRequestCount = 0 } = layout.cutPoint ?? {};
  const summaryInput = createSummaryInput(input, entryIndex);
  const { text, sectionTokens } = buildSummary(summaryInput, layout.maxSummaryTokens);
  const rebuiltTokens = summaryInput.countTokens(text) + SUMMARY_OVERHEAD_TOKENS + tailTokens;
  const tokensAfter = Math.round(Math.max(0, contextTokens - messageTokens) + rebuiltTokens);
  const skipReason =
    trigger === "budget"
      ? evaluateSaving({
          tokensBefore: contextTokens,
          tokensAfter,
          rebuiltTokens: input.isCacheCold ? 0 : rebuiltTokens,
          ratesBefore: getPromptRates(model, contextTokens),
          ratesAfter: getPromptRates(model, tokensAfter),
          requestCount: history.requestCount,
        })
      : undefined;
  if (skipReason) return { skipReason };
  return {
    draft: {
      summary: text,
      firstKeptEntryId: branch.entries[entryIndex]?.id ?? null,
      tokensBefore: contextTokens,
      details: createCompactionDetails({
        method: "extractive",
        trigger,
        tokensBefore: contextTokens,
        tokensAfter,
        retentionLevel,
      }),
    },
    tokensAfter,
    sectionTokens,
    tailParts: branch.messages.flatMap((message) =>
      message.entryIndex >= entryIndex && message.message.role !== "compactionSummary" ? message.parts : [],
    ),
    tailRequestCount,
  };
}
