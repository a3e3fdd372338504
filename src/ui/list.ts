import type { Theme } from "@mariozechner/pi-coding-agent";
import { truncateToWidth, visibleWidth } from "@mariozechner/pi-tui";
import { stripEscapeSequences } from "./sanitize.ts";
import { createSearchPattern } from "./search.ts";
import { fitToWidth, styleUnderline } from "./style.ts";
import type { View } from "./view.ts";

export interface ListContent<Row> {
  /** Fixed lines above the rows, without control characters. */
  header: string[];
  rows: readonly Row[];
  /** Returns one line without control characters. */
  formatRow(row: Row): string;
  /** The text that the filter matches. Defaults to `formatRow`. */
  getFilterText?(row: Row): string;
}

const MAX_SUFFIX_LENGTH = 24;

/** The end of a row has its file name and count, so the middle is removed. */
function truncateMiddle(text: string, width: number): string {
  if (visibleWidth(text) <= width) return text;
  const suffix = [...text].slice(-Math.min(MAX_SUFFIX_LENGTH, Math.ceil(width / 3))).join("");
  return stripEscapeSequences(truncateToWidth(text, Math.max(0, width - visibleWidth(suffix)), "…")) + suffix;
}

/** Rows with a cursor. The query filters them. */
export class ListView<Row> implements View {
  query = "";
  private readonly theme: Theme;
  private content: ListContent<Row>;
  /** The rows that match `query`. */
  private rows: readonly Row[];
  private selectedIndex = 0;
  private topIndex = 0;

  constructor(content: ListContent<Row>, theme: Theme) {
    this.content = content;
    this.rows = content.rows;
    this.theme = theme;
  }

  getSelectedRow(): Row | undefined {
    return this.rows[this.selectedIndex];
  }

  /** Moves the cursor to the first row for which `isTarget` is true, if there is one. */
  selectRow(isTarget: (row: Row) => boolean): void {
    const index = this.rows.findIndex(isTarget);
    if (index >= 0) this.selectedIndex = index;
  }

  /** Keeps the filter and the cursor's index. */
  setContent(content: ListContent<Row>): void {
    const { rows, formatRow, getFilterText = formatRow } = content;
    const pattern = createSearchPattern(this.query);
    this.content = content;
    this.rows = this.query ? rows.filter((row) => getFilterText(row).search(pattern) >= 0) : rows;
    this.scroll(0);
  }

  /** A new filter selects its first match. Clearing the filter keeps the selected row. */
  setQuery(query: string): undefined {
    const selectedRow = this.getSelectedRow();
    this.query = query;
    this.setContent(this.content);
    this.selectedIndex = 0;
    if (!query) this.selectRow((row) => row === selectedRow);
  }

  render(width: number, height: number): string[] {
    const { header, formatRow } = this.content;
    const { rows, selectedIndex, theme } = this;
    const rowCount = Math.max(1, height - header.length);
    const maxTopIndex = Math.min(selectedIndex, Math.max(0, rows.length - rowCount));
    this.topIndex = Math.min(maxTopIndex, Math.max(this.topIndex, selectedIndex - rowCount + 1));
    const pattern = createSearchPattern(this.query);
    const lines = rows.slice(this.topIndex, this.topIndex + rowCount).map((row, offset) => {
      const text = truncateMiddle(formatRow(row), width - 2).replace(pattern, styleUnderline);
      return this.topIndex + offset === selectedIndex
        ? theme.bg("selectedBg", fitToWidth(`> ${text}`, width))
        : `  ${text}`;
    });
    return [...header.map((line) => theme.fg("muted", line)), ...lines].slice(-height);
  }

  scroll(rowCount: number): void {
    this.selectedIndex = Math.max(0, Math.min(this.rows.length - 1, this.selectedIndex + rowCount));
  }

  formatPosition(): string {
    if (this.rows.length === 0) return this.query && "no match";
    return `${this.selectedIndex + 1} of ${this.rows.length}`;
  }

  getPlainText(): string {
    const { header, formatRow } = this.content;
    return [...header, ...this.rows.map((row) => `  ${formatRow(row)}`)].join("\n");
  }
}
