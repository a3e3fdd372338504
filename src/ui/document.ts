import type { ThemeColor } from "@mariozechner/pi-coding-agent";
import { stripEscapeSequences } from "./sanitize.ts";

/** One or more lines of a document. The text is computed only when it is rendered, searched or copied. */
export interface TextBlock {
  getText(): string;
  style?: ThemeColor | "heading";
  hasLineNumbers?: boolean;
  /** A single line that is already sanitized and styled. It is not wrapped. */
  isPreformatted?: boolean;
}

/** An array, or a list that creates its blocks on demand. */
export interface BlockList {
  readonly length: number;
  at(index: number): TextBlock | undefined;
}

/** Concatenates lists of the given `lengths`. `getList` is called only for the lists that are accessed. */
export function concatBlockLists(lengths: readonly number[], getList: (listIndex: number) => BlockList): BlockList {
  const offsets = new Uint32Array(lengths.length + 1);
  for (let index = 0; index < lengths.length; index++)
    offsets[index + 1] = (offsets[index] ?? 0) + (lengths[index] ?? 0);
  let listIndex = 0;
  let list: BlockList | undefined;
  return {
    length: offsets[lengths.length] ?? 0,
    at(index) {
      // Access is nearly always sequential, so the search starts at the last list.
      const previousListIndex = listIndex;
      while (index < (offsets[listIndex] ?? 0)) listIndex--;
      while (index >= (offsets[listIndex + 1] ?? Number.POSITIVE_INFINITY)) listIndex++;
      if (listIndex !== previousListIndex || !list) list = getList(listIndex);
      return list.at(index - (offsets[listIndex] ?? 0));
    },
  };
}

export const createBlock = (text: string, style?: TextBlock["style"]): TextBlock => ({ getText: () => text, style });
export const createPreformattedBlock = (text: string): TextBlock => ({ getText: () => text, isPreformatted: true });
export const EMPTY_BLOCK: TextBlock = createBlock("");

/** The text for the clipboard, the editor and the export: unwrapped, and without escape sequences. */
export const toPlainText = (blocks: BlockList): string =>
  Array.from({ length: blocks.length }, (_, index) => stripEscapeSequences(blocks.at(index)?.getText() ?? "")).join(
    "\n",
  );

/** Longer lines are laid out in chunks, which bounds the cost of rendering one screen. */
const MAX_CHUNK_LENGTH = 2000;

/** A line, or a part of a very long line. */
export interface LineChunk {
  start: number;
  end: number;
  /** Starts at 1. It is 0 for every chunk of a line but the first. */
  lineNumber: number;
}

export function splitIntoChunks(text: string): LineChunk[] {
  const chunks: LineChunk[] = [];
  for (let start = 0, lineNumber = 1; start <= text.length; lineNumber++) {
    const newlineIndex = text.indexOf("\n", start);
    const lineEnd = newlineIndex < 0 ? text.length : newlineIndex;
    for (let isFirst = true; isFirst || start < lineEnd; isFirst = false) {
      let end = Math.min(lineEnd, start + MAX_CHUNK_LENGTH);
      if (end < lineEnd && (text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      chunks.push({ start, end, lineNumber: isFirst ? lineNumber : 0 });
      start = end;
    }
    start++;
  }
  return chunks;
}
