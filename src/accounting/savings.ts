import { type CompactionTrigger, getCompactionDetails } from "../session/compaction-entry.ts";
import { getCompressionIndex, type StoredOriginal } from "../session/compression-index.ts";
import type { HistoryItem } from "../session/history.ts";
import { normalizeRecallId, RECALL_TOOL_NAME } from "../session/original-output.ts";
import { sumBy } from "./allocation.ts";
import type { BranchState } from "./branch-state.ts";
import { measureArguments } from "./estimate.ts";
import { splitMessage } from "./parts.ts";

export interface CompressionRecord {
  /** Undefined after another extension has replaced the result. */
  original: StoredOriginal | undefined;
  /** The compressed tool result. */
  result: HistoryItem;
  savedTokens: number;
  /** The tokens that the model spent on recalling the original. */
  recalledTokens: number;
}

export interface PruneRecord {
  entryIndex: number;
  /** Negative for a restore. */
  savedTokens: number;
}

export interface CompactionRecord {
  entryIndex: number;
  /** "summary" is a compaction by pi or by another extension. */
  method: "extractive" | "summary";
  trigger?: CompactionTrigger;
  tokensBefore: number;
  savedTokens: number;
}

/** Estimated tokens, each counted once, however many requests would have repeated it. Records are oldest first. */
export interface Savings {
  compressions: CompressionRecord[];
  prunes: PruneRecord[];
  /** Excludes compactions that were undone. */
  compactions: CompactionRecord[];
  compressionTokens: number;
  pruningTokens: number;
  compactionTokens: number;
  /** The tokens of all `context_recall` calls and their results. */
  recallTokens: number;
  /** The three savings minus `recallTokens`. */
  netTokens: number;
}

export const getNetSavedTokens = ({ savedTokens, recalledTokens }: CompressionRecord): number =>
  savedTokens - recalledTokens;

function estimateExchangeTokens(branch: BranchState, { message, call }: HistoryItem): number {
  const sizes = splitMessage(message, new Map(), branch.getHistory().cwd).map(({ size }) => size);
  return sumBy([...sizes, measureArguments(call?.arguments ?? {})], (size) => branch.attribution.estimate(size));
}

function findCompressions(branch: BranchState, startIndex: number): CompressionRecord[] {
  const index = getCompressionIndex(branch.entries);
  return branch.getHistory().items.flatMap((result) => {
    const record = result.entryIndex >= startIndex && index.getRecord(result);
    return record ? { result, original: record.original, savedTokens: record.savedTokens, recalledTokens: 0 } : [];
  });
}

/** Returns the tokens of all recalls, and adds each recall of a compressed result to its record in `compressions`. */
function attributeRecalls(branch: BranchState, startIndex: number, compressions: CompressionRecord[]): number {
  const { items } = branch.getHistory();
  const recalls = items.filter(
    ({ kind, call, entryIndex }) =>
      kind === "toolResult" && call?.name === RECALL_TOOL_NAME && entryIndex >= startIndex,
  );
  return sumBy(recalls, (recall) => {
    const tokens = estimateExchangeTokens(branch, recall);
    const id = normalizeRecallId(recall.call?.arguments?.id);
    const record = compressions.findLast(
      ({ original, result }) => result.index < recall.index && (original?.id === id || result.id === id),
    );
    if (record) record.recalledTokens += tokens;
    return tokens;
  });
}

function findCompactions({ entries, rewrites }: BranchState): CompactionRecord[] {
  const records: CompactionRecord[] = [];
  for (const { entryIndex, deltaTokens } of rewrites) {
    const entry = entries[entryIndex];
    if (entry?.type !== "compaction") continue;
    const details = getCompactionDetails(entry);
    if (details?.method === "undo") records.pop();
    else
      records.push({
        entryIndex,
        method: details?.method ?? "summary",
        trigger: details?.trigger,
        tokensBefore: details?.tokensBefore ?? entry.tokensBefore,
        savedTokens: details ? details.tokensBefore - details.tokensAfter : -deltaTokens,
      });
  }
  return records;
}

/** What compression, pruning and compaction removed from the context, from the entry at `startIndex` on. */
export function computeSavings(branch: BranchState, startIndex = 0): Savings {
  const compressions = findCompressions(branch, startIndex);
  const prunes = branch.rewrites
    .filter(({ kind, entryIndex }) => kind !== "compaction" && entryIndex >= startIndex)
    .map(({ entryIndex, deltaTokens }) => ({ entryIndex, savedTokens: -deltaTokens }));
  const compactions = findCompactions(branch).filter(({ entryIndex }) => entryIndex >= startIndex);
  const compressionTokens = sumBy(compressions, ({ savedTokens }) => savedTokens);
  const pruningTokens = sumBy(prunes, ({ savedTokens }) => savedTokens);
  const compactionTokens = sumBy(compactions, ({ savedTokens }) => savedTokens);
  const recallTokens = attributeRecalls(branch, startIndex, compressions);
  const netTokens = compressionTokens + pruningTokens + compactionTokens - recallTokens;
  return {
    compressions,
    prunes,
    compactions,
    compressionTokens,
    pruningTokens,
    compactionTokens,
    recallTokens,
    netTokens,
  };
}
