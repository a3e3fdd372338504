import type { ExtensionContext } from "@mariozechner/pi-coding-agent";

/** A message or tool call of the session, whether or not it is still in the context. */
export interface HistoryRow {
  readonly id: string;
  /** Such as `bash npm test, exit 1`. */
  readonly origin: string;
  /** "in context", "compressed", "pruned" or "compacted". */
  readonly location: string;
  /** The best matching line, or else the first line. */
  readonly excerpt: { lineNumber: number; text: string; isMatch: boolean; matchIndex?: number } | undefined;
  /** The text before compression and pruning. */
  getText(): string;
  getOutdatedWarning(): Promise<string | undefined>;
  /** Appends the item to the context. Resolves to a notification. */
  restore(): Promise<string>;
}

export interface HistorySource {
  /** The hits for `query`, best first. An empty `query` lists the whole history, newest first. */
  browseHistory(ctx: ExtensionContext, query: string, signal?: AbortSignal): Promise<HistoryRow[]>;
}
