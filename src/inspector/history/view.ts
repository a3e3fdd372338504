import type { Theme } from "@mariozechner/pi-coding-agent";
import { truncateToWidth } from "@mariozechner/pi-tui";
import { ListView } from "../../ui/list.ts";
import { QueryInput } from "../../ui/query-input.ts";
import { stripEscapeSequences } from "../../ui/sanitize.ts";
import type { View } from "../../ui/view.ts";
import { getErrorMessage, sanitizeLine } from "../../utils/format.ts";
import { formatHistoryRow, formatRowCount } from "./rows.ts";
import type { HistoryRow } from "./source.ts";

export type FindRows = (query: string, signal: AbortSignal) => Promise<HistoryRow[]>;

const PROMPT = "Search: ";

/** A search field above the list of its hits. Each edit aborts the previous search. */
export class HistoryView implements View {
  /** Empty, because this view displays its own query. */
  readonly query = "";
  searchText = "";
  /** Defined while the search field has the focus. */
  input: QueryInput | undefined;
  private readonly theme: Theme;
  private readonly findRows: FindRows;
  private readonly list: ListView<HistoryRow>;
  private searchController = new AbortController();
  private pendingSearch: Promise<void> = Promise.resolve();
  private status = "Searching…";
  private width = 0;

  constructor(findRows: FindRows, theme: Theme) {
    this.findRows = findRows;
    this.theme = theme;
    this.list = new ListView({ header: [], rows: [], formatRow: formatHistoryRow }, theme);
  }

  focusInput(): void {
    this.input = new QueryInput(this.searchText);
  }

  setQuery(searchText: string): Promise<void> {
    this.searchText = searchText;
    this.searchController.abort();
    this.searchController = new AbortController();
    this.pendingSearch = this.loadRows(searchText, this.searchController.signal);
    return this.pendingSearch;
  }

  /** A key can arrive before the search that the previous key started has finished. */
  async waitForSelectedRow(): Promise<HistoryRow | undefined> {
    await this.pendingSearch;
    return this.list.getSelectedRow();
  }

  render(width: number, height: number): string[] {
    const { theme, input, searchText } = this;
    this.width = width;
    const field = input?.render(width - PROMPT.length) ?? (searchText || theme.fg("dim", "press /"));
    const header = [`${theme.fg("accent", PROMPT)}${field}`, theme.fg("muted", this.status)];
    return [...header, ...this.list.render(width, Math.max(1, height - header.length))].slice(0, height);
  }

  scroll(rowCount: number): void {
    this.list.scroll(rowCount);
  }

  formatPosition(): string {
    return this.list.formatPosition();
  }

  getPlainText(): string {
    const row = this.list.getSelectedRow();
    if (!row) throw new Error("No item is selected.");
    return stripEscapeSequences(row.getText());
  }

  private async loadRows(searchText: string, signal: AbortSignal): Promise<void> {
    let [rows, status]: [HistoryRow[], string] = [[], ""];
    try {
      rows = await this.findRows(searchText, signal);
      status = rows.length === 0 && searchText ? "No match" : formatRowCount(rows.length, searchText);
    } catch (error) {
      status = sanitizeLine(getErrorMessage(error));
    }
    if (signal.aborted) return;
    this.status = status;
    // The list would remove the middle of a long row, which is the start of its excerpt.
    const formatRow = (row: HistoryRow): string =>
      stripEscapeSequences(truncateToWidth(formatHistoryRow(row, this.width - 2), this.width - 2, "…"));
    this.list.setContent({ header: [], rows, formatRow });
    this.list.scroll(Number.NEGATIVE_INFINITY);
  }
}
