import type { HostEntry, ToolResultMessage } from "../host/types.ts";
import { getContentText, toContentBlocks } from "./content-refs.ts";
import {
  type CompressionEntryData,
  decodeOriginalText,
  formatRecallHint,
  isCompressionEntry,
  isOriginalEntry,
  loadOriginalText,
  type OriginalEntryData,
} from "./original-output.ts";

/** An output as it was before compression. Results with identical output share one. */
export interface StoredOriginal {
  /** The id in the marker. */
  id: string;
  /** Decodes the text on every call. It excludes the exit status that pi appends to a result. */
  getText(): string;
  /** Like `getText`, without blocking pi's thread. */
  loadText(): Promise<string>;
}

/** One compressed tool result. */
export interface CompressionRecord {
  /** The index of the result's entry on the branch, as in `HistoryItem.entryIndex`. */
  entryIndex: number;
  /** The compressed result. */
  message: ToolResultMessage;
  /** Undefined if another extension has edited the result, in `message_end` or a `context_edit`, possibly to redact it. */
  original: StoredOriginal | undefined;
  savedTokens: number;
}

/** The compressed results of one branch and their originals, across compactions. */
export class CompressionIndex {
  /** In branch order. */
  readonly records: CompressionRecord[] = [];
  private entryCount = 0;
  private readonly originalsById = new Map<string, StoredOriginal>();
  private readonly recordsByEntryIndex = new Map<number, CompressionRecord>();
  private readonly recordsByEntryId = new Map<string, CompressionRecord>();
  private pendingCompression: CompressionEntryData | undefined;
  /** A new original follows the first result that refers to it. */
  private latestOriginalId: string | undefined;
  /** Release 0.1.0 appended originals in completion order, before any result of the turn. */
  private unlinkedOriginals: OriginalEntryData[] = [];

  /** The record of a `HistoryItem`, if it is a compressed tool result. */
  getRecord({ entryIndex }: { entryIndex: number }): CompressionRecord | undefined {
    return this.recordsByEntryIndex.get(entryIndex);
  }

  getOriginal(id: string): StoredOriginal | undefined {
    return this.originalsById.get(id);
  }

  /** Applies the entries that were appended to `entries` since the previous call. */
  update(entries: readonly HostEntry[]): void {
    for (; this.entryCount < entries.length; this.entryCount++) this.applyEntry(entries[this.entryCount] as HostEntry);
  }

  private applyEntry(entry: HostEntry): void {
    if (isOriginalEntry(entry)) {
      const { data } = entry;
      this.originalsById.set(data.id, {
        id: data.id,
        getText: () => decodeOriginalText(data),
        loadText: () => loadOriginalText(data),
      });
      const latestRecord = this.records.at(-1);
      if (data.toolCallId !== undefined) this.unlinkedOriginals.push(data);
      else if (latestRecord && data.id === this.latestOriginalId) latestRecord.original = this.getOriginal(data.id);
    } else if (isCompressionEntry(entry)) this.pendingCompression = entry.data;
    else if (entry.type === "context_edit") this.withholdOriginal(entry.targetId);
    else if (entry.type === "message") {
      if (entry.message.role === "toolResult") this.addResult(entry.id, entry.message);
      this.pendingCompression = undefined;
    }
  }

  private addResult(entryId: string, message: ToolResultMessage): void {
    const compression = this.pendingCompression ?? this.takeUnlinkedOriginal(message);
    if (!compression) return;
    const { originalId, savedTokens } = compression;
    const record = { entryIndex: this.entryCount, message, original: this.originalsById.get(originalId), savedTokens };
    this.records.push(record);
    this.latestOriginalId = originalId;
    this.recordsByEntryIndex.set(record.entryIndex, record);
    this.recordsByEntryId.set(entryId, record);
  }

  /** Only the marker distinguishes release 0.1.0's results with equal call ids. */
  private takeUnlinkedOriginal(message: ToolResultMessage): Omit<CompressionEntryData, "version"> | undefined {
    const index = this.unlinkedOriginals.findIndex(
      ({ id, toolCallId }) =>
        toolCallId === message.toolCallId &&
        getContentText(toContentBlocks(message.content)).includes(formatRecallHint(id)),
    );
    const [data] = index < 0 ? [] : this.unlinkedOriginals.splice(index, 1);
    return data && { originalId: data.id, savedTokens: data.savedTokens ?? 0 };
  }

  private withholdOriginal(entryId: string): void {
    const record = this.recordsByEntryId.get(entryId);
    if (!record?.original) return;
    this.originalsById.delete(record.original.id);
    record.original = undefined;
  }
}

const indexes = new WeakMap<readonly HostEntry[], CompressionIndex>();

/** The index of a branch's append-only `entries`, such as `BranchState.entries`. It is updated incrementally. */
export function getCompressionIndex(entries: readonly HostEntry[]): CompressionIndex {
  const index = indexes.getOrInsertComputed(entries, () => new CompressionIndex());
  index.update(entries);
  return index;
}
