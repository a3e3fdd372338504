import type { AgentMessage } from "../host/types.ts";
import type { HistoryItem, SessionHistory } from "../session/history.ts";
import { getCallPath } from "../session/tool-calls.ts";
import { stripEscapeSequences } from "../ui/sanitize.ts";
import { yieldIfDue } from "../utils/yielding.ts";
import type { Archive } from "./archive.ts";
import { getPendingItems, isSearchable } from "./item-selection.ts";
import { formatItemLabel } from "./origin.ts";
import { createTrigramFilter, type TrigramFilter } from "./trigram-filter.ts";

const MAX_CHUNK_LENGTH = 2048;
/** Chunks of one long line overlap by this many characters, so that no term is split. */
const CHUNK_OVERLAP_LENGTH = 128;

/** Consecutive lines of an item, or a part of one long line. The index stores no text. */
export interface Chunk {
  document: SearchDocument;
  start: number;
  end: number;
  /** The position of `start`, counted from 1. */
  lineNumber: number;
  column: number;
  /** Covers the chunk and the document's title. */
  filter: TrigramFilter;
}

export interface SearchDocument {
  item: HistoryItem;
  /** What was indexed. A `context_edit` entry replaces the item's message. */
  message: AgentMessage;
  /** The searchable form of the item's origin. */
  title: string;
  lineCount: number;
  chunks: Chunk[];
}

const documentsByItem = new WeakMap<HistoryItem, SearchDocument>();

/** Color codes would split the words that a user or model sees. */
export const getChunkText = (text: string, { start, end }: Pick<Chunk, "start" | "end">): string =>
  stripEscapeSequences(text.slice(start, end));

function createTitle(item: HistoryItem, cwd: string): string {
  const { message, call } = item;
  if (item.kind === "user" || item.kind === "assistant") return item.kind;
  const label = formatItemLabel(item, cwd);
  const path = getCallPath(call) ?? "";
  const hasFailed = message.role === "toolResult" && message.isError;
  return [label, !label.includes(path) && path.slice(0, 300), hasFailed && "failed"].filter(Boolean).join(" ");
}

function countLineFeeds(text: string): number {
  let count = 0;
  for (let index = text.indexOf("\n"); index >= 0; index = text.indexOf("\n", index + 1)) count++;
  return count;
}

async function createDocument(archive: Archive, item: HistoryItem): Promise<SearchDocument> {
  const text = await archive.loadText(item);
  const title = createTitle(item, archive.history.cwd);
  const document: SearchDocument = { item, message: item.message, title, lineCount: 1, chunks: [] };
  for (let start = 0, column = 1, end = -1; end < text.length; await yieldIfDue()) {
    const maxChunkText = text.slice(start, start + MAX_CHUNK_LENGTH);
    const lineFeedIndex = start + MAX_CHUNK_LENGTH < text.length ? maxChunkText.lastIndexOf("\n") : -1;
    end = start + (lineFeedIndex < 0 ? maxChunkText.length : lineFeedIndex);
    const chunkText = getChunkText(text, { start, end });
    const filter = createTrigramFilter(`${title} ${chunkText}`);
    document.chunks.push({ document, start, end, lineNumber: document.lineCount, column, filter });
    document.lineCount += countLineFeeds(maxChunkText);
    const nextStart = lineFeedIndex < 0 ? end - CHUNK_OVERLAP_LENGTH : end + 1;
    column = lineFeedIndex < 0 ? column + nextStart - start : 1;
    start = nextStart;
  }
  return document;
}

/** Indexes `item` on first use. */
export async function getDocument(archive: Archive, item: HistoryItem): Promise<SearchDocument> {
  const cachedDocument = documentsByItem.get(item);
  const document = cachedDocument?.message === item.message ? cachedDocument : await createDocument(archive, item);
  documentsByItem.set(item, document);
  return document;
}

/** The chunks of the first `itemCount` items, as of `entryCount` entries. */
interface SearchIndex {
  chunks: Chunk[];
  itemCount: number;
  entryCount: number;
  /** Parallel searches update the index one after another. */
  lastUpdate: Promise<unknown>;
}

const indexesByHistory = new WeakMap<SessionHistory, SearchIndex>();

async function updateIndex(index: SearchIndex, archive: Archive): Promise<readonly Chunk[]> {
  const { history, branch } = archive;
  const newEntries = branch.entries.slice(index.entryCount, history.entryCount);
  if (newEntries.some(({ type }) => type === "context_edit")) Object.assign(index, { chunks: [], itemCount: 0 });
  index.entryCount = history.entryCount;
  // The response that requests a search usually repeats the query's words.
  const endIndex = history.items.length - getPendingItems(history).length;
  for (; index.itemCount < endIndex; index.itemCount++) {
    const item = history.items[index.itemCount] as HistoryItem;
    if (!isSearchable(item, history.cwd)) continue;
    for (const chunk of (await getDocument(archive, item)).chunks) index.chunks.push(chunk);
  }
  return index.chunks.slice();
}

/** The chunks of every searchable item, in session order. An aborted update is resumed by the next call. */
export function getHistoryChunks(archive: Archive): Promise<readonly Chunk[]> {
  const emptyIndex = { chunks: [], itemCount: 0, entryCount: 0, lastUpdate: Promise.resolve() };
  const index = indexesByHistory.getOrInsert(archive.history, emptyIndex);
  const update = index.lastUpdate.then(() => updateIndex(index, archive));
  index.lastUpdate = update.catch(() => undefined);
  return update;
}
