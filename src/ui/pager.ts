import { setTimeout as sleep } from "node:timers/promises";
import type { Theme } from "@mariozechner/pi-coding-agent";
import { wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { formatCount } from "../utils/format.ts";
import { type BlockList, type LineChunk, splitIntoChunks, toPlainText } from "./document.ts";
import { sanitizeText } from "./sanitize.ts";
import { type SearchMatch, TextSearch } from "./search.ts";
import { INVERSE_ON, styleHeading, styleInverse, styleUnderline } from "./style.ts";
import type { Screen, View } from "./view.ts";

/** Identifies a row by its content, so that the rows above it need no layout. All members are indexes. */
interface ScrollPosition {
  block: number;
  chunk: number;
  row: number;
}

const START_POSITION: ScrollPosition = { block: 0, chunk: 0, row: 0 };
const GUTTER_WIDTH = 5;
const MAX_CACHED_SCREENS = 20;
/** The time for counting matches before a key's frame, and in each later time slice. */
const BLOCKING_COUNT_MS = 1.5;
const COUNT_SLICE_MS = 8;

/** Displays a document of any size at the cost of laying out one screen. The query searches it. */
export class Pager implements View {
  private readonly search: TextSearch;
  private readonly blocks: BlockList;
  private readonly theme: Theme;
  private readonly sanitizedTexts: string[];
  private readonly chunksByBlock = new Map<number, LineChunk[]>();
  private readonly rowsByChunk = new Map<LineChunk, string[]>();
  private position = START_POSITION;
  /** Where a search starts: the top row after the user last scrolled. */
  private searchStart: SearchMatch | undefined;
  private size = { width: 80, height: 20 };
  private isAtEnd = false;

  constructor(blocks: BlockList, theme: Theme) {
    this.blocks = blocks;
    this.theme = theme;
    this.sanitizedTexts = new Array(blocks.length);
    this.search = new TextSearch(blocks.length, (index) => this.getBlockText(index));
  }

  get query(): string {
    return this.search.query;
  }

  render(width: number, height: number): string[] {
    if (width !== this.size.width) this.position = { ...this.position, row: 0 };
    if (width !== this.size.width || this.rowsByChunk.size > MAX_CACHED_SCREENS * height) this.rowsByChunk.clear();
    this.size = { width, height };
    this.clampScrollPosition();
    const lines: string[] = [];
    let position: ScrollPosition | undefined = this.position;
    for (; position && lines.length < height; position = this.getNextRow(position))
      lines.push(this.getRows(position)[position.row] ?? "");
    this.isAtEnd = !position;
    return lines;
  }

  scroll(rowCount: number): void {
    if (Number.isFinite(rowCount)) this.position = this.movePosition(this.position, rowCount);
    else this.position = rowCount < 0 ? START_POSITION : this.getLastRow(this.blocks.length - 1);
    this.clampScrollPosition();
    this.searchStart = undefined;
  }

  setQuery(query: string): Promise<void> | undefined {
    const { block, chunk } = this.position;
    this.searchStart ??= { textIndex: block, offset: this.getChunks(block)[chunk]?.start ?? 0 };
    this.search.setQuery(query, this.searchStart);
    this.scrollToCurrentMatch();
    return this.search.countMatches(BLOCKING_COUNT_MS) ? undefined : this.countRemainingMatches(query);
  }

  stepMatch(direction: 1 | -1): void {
    this.search.stepMatch(direction);
    this.scrollToCurrentMatch();
    this.searchStart = undefined;
  }

  formatPosition(): string {
    if (this.query) return this.formatMatchCount();
    const { block, chunk, row } = this.position;
    if (block + chunk + row === 0) return this.isAtEnd ? "all" : "top";
    if (this.isAtEnd) return "end";
    return `${Math.floor((100 * (block + chunk / this.getChunks(block).length)) / this.blocks.length)}%`;
  }

  getPlainText(): string {
    return toPlainText(this.blocks);
  }

  private async countRemainingMatches(query: string): Promise<void> {
    do await sleep(0);
    while (this.query === query && !this.search.countMatches(COUNT_SLICE_MS));
  }

  private formatMatchCount(): string {
    const count = this.search.getMatchCount();
    if (!count) return "counting";
    return count.total > 0 ? `${formatCount(count.ordinal)}/${formatCount(count.total)}` : "no match";
  }

  private scrollToCurrentMatch(): void {
    this.rowsByChunk.clear();
    const match = this.search.currentMatch;
    if (!match) return;
    const chunk = this.getChunks(match.textIndex).findLastIndex(({ start }) => start <= match.offset);
    const position = { block: match.textIndex, chunk, row: 0 };
    const row = this.getRows(position).findIndex((text) => text.includes(INVERSE_ON));
    this.position = this.movePosition({ ...position, row: Math.max(0, row) }, -Math.floor(this.size.height / 3));
  }

  private getBlockText(block: number): string {
    this.sanitizedTexts[block] ??= sanitizeText(this.blocks.at(block)?.getText() ?? "");
    return this.sanitizedTexts[block];
  }

  private getChunks(block: number): LineChunk[] {
    return this.chunksByBlock.getOrInsertComputed(block, () => splitIntoChunks(this.getBlockText(block)));
  }

  private getRows({ block, chunk }: ScrollPosition): string[] {
    const lineChunk = this.getChunks(block)[chunk] as LineChunk;
    return this.rowsByChunk.getOrInsertComputed(lineChunk, () => this.layOutChunk(block, lineChunk));
  }

  private layOutChunk(blockIndex: number, { start, end, lineNumber }: LineChunk): string[] {
    const { theme, search } = this;
    const block = this.blocks.at(blockIndex);
    const text = this.getBlockText(blockIndex).slice(start, end);
    const isCurrentMatch = (offset: number): boolean =>
      search.currentMatch?.textIndex === blockIndex && search.currentMatch.offset === start + offset;
    const highlighted = search.highlightMatches(text, (match, offset) =>
      isCurrentMatch(offset) ? styleInverse(match) : styleUnderline(match),
    );
    if (block?.isPreformatted) return [highlighted === text ? block.getText() : highlighted];
    const width = this.size.width - (block?.hasLineNumbers ? GUTTER_WIDTH : 0);
    return wrapTextWithAnsi(highlighted.replaceAll("\t", "  "), Math.max(2, width)).map((row, rowIndex) => {
      const label = rowIndex === 0 && lineNumber > 0 ? String(lineNumber) : "";
      const gutter = block?.hasLineNumbers ? theme.fg("dim", `${label.padStart(GUTTER_WIDTH - 1)} `) : "";
      const style = block?.style;
      return gutter + (style === "heading" ? styleHeading(theme, row) : style ? theme.fg(style, row) : row);
    });
  }

  private getLastRow(block: number, chunk = this.getChunks(block).length - 1): ScrollPosition {
    return { block, chunk, row: this.getRows({ block, chunk, row: 0 }).length - 1 };
  }

  private getNextRow(position: ScrollPosition): ScrollPosition | undefined {
    const { block, chunk, row } = position;
    if (row + 1 < this.getRows(position).length) return { block, chunk, row: row + 1 };
    if (chunk + 1 < this.getChunks(block).length) return { block, chunk: chunk + 1, row: 0 };
    return block + 1 < this.blocks.length ? { block: block + 1, chunk: 0, row: 0 } : undefined;
  }

  private getPreviousRow({ block, chunk, row }: ScrollPosition): ScrollPosition | undefined {
    if (row > 0) return { block, chunk, row: row - 1 };
    if (chunk > 0) return this.getLastRow(block, chunk - 1);
    return block > 0 ? this.getLastRow(block - 1) : undefined;
  }

  private movePosition(start: ScrollPosition, rowCount: number): ScrollPosition {
    let position = start;
    for (let remaining = Math.abs(rowCount); remaining > 0; remaining--)
      position = (rowCount > 0 ? this.getNextRow(position) : this.getPreviousRow(position)) ?? position;
    return position;
  }

  /** Scrolls up if the document ends above the last row of the screen. */
  private clampScrollPosition(): void {
    this.position = this.movePosition(this.movePosition(this.position, this.size.height - 1), 1 - this.size.height);
  }
}

export const DETAIL_HINTS = "q back · / search · y copy · e editor";

export const createDetailScreen = (blocks: BlockList, theme: Theme): Screen => ({
  view: new Pager(blocks, theme),
  hints: DETAIL_HINTS,
});
