import type { BranchState } from "../accounting/branch-state.ts";
import type { ContentBlocks } from "../host/types.ts";
import { type CompressionIndex, getCompressionIndex, type StoredOriginal } from "../session/compression-index.ts";
import { getContentRefs, toContentBlocks } from "../session/content-refs.ts";
import { getHistoryItemText, type HistoryItem, type SessionHistory } from "../session/history.ts";
import { formatRecallHint } from "../session/original-output.ts";
import { PRUNE_ENTRY_TYPE, type PruneEntryData } from "../session/prune-state.ts";
import { yieldIfDue } from "../utils/yielding.ts";
import { RECALLED_MESSAGE_TYPE, type RecalledMessageDetails } from "./protocol.ts";

/** How much of an item the model receives: all of it, its compressed form, a stub, or nothing. */
export type ItemLocation = "in context" | "compressed" | "pruned" | "compacted";

export type ImageBlock = Extract<ContentBlocks[number], { type: "image" }>;

const ENTRIES_PER_BATCH = 256;

/** Weak, so that the decoded logs of a long session do not stay in memory. */
const decodedOriginals = new WeakMap<StoredOriginal, WeakRef<{ text: string }>>();

function cacheOriginalText(original: StoredOriginal, text: string): string {
  decodedOriginals.set(original, new WeakRef({ text }));
  return text;
}

const getCachedText = (original: StoredOriginal): string | undefined => decodedOriginals.get(original)?.deref()?.text;

/** A branch's history as recall sees it: each item's original content and its location. Created for each request. */
export class Archive {
  readonly history: SessionHistory;
  readonly branch: BranchState;
  private readonly compressionIndex: CompressionIndex;
  private readonly compactionEntryIndex: number;
  private readonly firstKeptEntryIndex: number;
  /** The ids of the items that the user appended to the context again. */
  private readonly restoredIds = new Set<string>();

  constructor(branch: BranchState) {
    const { entries } = branch;
    this.branch = branch;
    this.history = branch.getHistory();
    this.compressionIndex = getCompressionIndex(entries);
    this.compactionEntryIndex = entries.findLastIndex(({ type }) => type === "compaction");
    const compaction = entries[this.compactionEntryIndex];
    const keptIndex =
      compaction?.type === "compaction" ? entries.findLastIndex(({ id }) => id === compaction.firstKeptEntryId) : 0;
    this.firstKeptEntryIndex = keptIndex < 0 ? this.compactionEntryIndex : keptIndex;
    for (const entry of entries.slice(this.firstKeptEntryIndex)) {
      if (entry.type !== "custom_message" || entry.customType !== RECALLED_MESSAGE_TYPE) continue;
      const details = entry.details as RecalledMessageDetails | undefined;
      if (details?.isComplete) this.restoredIds.add(details.id);
    }
  }

  /** The item's text before compression and pruning. */
  getText(item: HistoryItem): string {
    const original = this.getOriginal(item);
    if (!original) return getHistoryItemText(item);
    return getCachedText(original) ?? cacheOriginalText(original, original.getText());
  }

  /** Like `getText`, but it decodes a long original without blocking. */
  async loadText(item: HistoryItem): Promise<string> {
    const original = this.getOriginal(item);
    if (!original) return getHistoryItemText(item);
    return getCachedText(original) ?? cacheOriginalText(original, await original.loadText());
  }

  getImages({ message }: HistoryItem): ImageBlock[] {
    if (message.role !== "user" && message.role !== "toolResult" && message.role !== "custom") return [];
    return toContentBlocks(message.content).filter((block) => block.type === "image");
  }

  getLocation(item: HistoryItem): ItemLocation {
    if (this.restoredIds.has(item.id)) return "in context";
    const isReplacedSummary =
      item.message.role === "compactionSummary" && item.entryIndex !== this.compactionEntryIndex;
    if (item.entryIndex < this.firstKeptEntryIndex || isReplacedSummary) return "compacted";
    const { stubs } = this.branch.pruneState;
    if (stubs.size > 0 && this.getContentKeys(item).some((key) => stubs.has(key))) return "pruned";
    return this.getOriginal(item) ? "compressed" : "in context";
  }

  /** Resolves an item's id, the id in a compression marker, or the id in a stub of release 0.1.0. */
  findItem(id: string): HistoryItem | undefined {
    const { history } = this;
    const item = history.getItem(id) ?? history.items.findLast((candidate) => this.getOriginal(candidate)?.id === id);
    if (item) return item;
    const key = this.findStubKey(id);
    return key === undefined
      ? undefined
      : history.items.find((candidate) => this.getContentKeys(candidate).includes(key));
  }

  private getOriginal(item: HistoryItem): StoredOriginal | undefined {
    return this.compressionIndex.getRecord(item)?.original;
  }

  private getContentKeys({ message, index, blockIndex, kind }: HistoryItem): string[] {
    return getContentRefs(message, this.history.items, index)
      .filter((contentRef) => kind === "user" || contentRef.index === blockIndex)
      .map(({ key }) => key);
  }

  private findStubKey(id: string): string | undefined {
    const stubs = this.branch.entries.flatMap((entry) =>
      entry.type === "custom" && entry.customType === PRUNE_ENTRY_TYPE
        ? Object.entries((entry.data as PruneEntryData | undefined)?.prune ?? {})
        : [],
    );
    return stubs.findLast(([, stub]) => String(stub).endsWith(`${formatRecallHint(id)}]`))?.[0];
  }
}

/** Builds the history of a long session without blocking. */
export async function loadArchive(branch: BranchState): Promise<Archive> {
  while (branch.getHistory(ENTRIES_PER_BATCH).entryCount < branch.entries.length) await yieldIfDue();
  return new Archive(branch);
}
