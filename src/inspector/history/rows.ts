import { visibleWidth } from "@mariozechner/pi-tui";
import { formatPlural, sanitizeLine, truncateLabel } from "../../utils/format.ts";
import type { HistoryRow } from "./source.ts";

const LOCATION_WIDTH = "in context".length;
const MIN_VISIBLE_MATCH_LENGTH = 20;
const MATCH_LEAD_LENGTH = 8;
const MAX_PRINTED_ROW_COUNT = 20;

/** Keeps the outcome, which follows the label, when it shortens the label. */
const truncateOrigin = (origin: string): string => origin.replace(/^.*?(?=(?:, [\w ]+)*$)/, truncateLabel);

/** Omits the start of the excerpt if the match would otherwise be beyond `width` columns. */
export function formatHistoryRow({ location, origin, excerpt }: HistoryRow, width = Number.POSITIVE_INFINITY): string {
  const prefix = `${location.padEnd(LOCATION_WIDTH)}  ${sanitizeLine(truncateOrigin(origin))}`;
  if (!excerpt) return prefix;
  const { text, matchIndex = 0 } = excerpt;
  const isMatchVisible =
    visibleWidth(`${prefix} · ${text.slice(0, matchIndex + MIN_VISIBLE_MATCH_LENGTH).trim()}`) <= width;
  const start = isMatchVisible ? 0 : Math.max(0, matchIndex - MATCH_LEAD_LENGTH);
  return `${prefix} · ${start > 0 ? "…" : ""}${sanitizeLine(text.slice(start).toWellFormed())}`;
}

export const formatRowCount = (rowCount: number, query: string): string =>
  query.trim() ? `${formatPlural(rowCount, "hit")}, best first` : `${formatPlural(rowCount, "item")}, newest first`;

/** The output of `/context-search` outside the terminal interface. */
export function formatHistoryRows(rows: readonly HistoryRow[], query: string): string {
  if (rows.length === 0)
    return query ? `No match for "${sanitizeLine(query)}" in this session.` : "This session is empty.";
  const lines = rows.slice(0, MAX_PRINTED_ROW_COUNT).map((row) => `id ${row.id}  ${formatHistoryRow(row)}`);
  const omission = rows.length > lines.length ? ` (${lines.length} displayed)` : "";
  return [`${formatRowCount(rows.length, query)}${omission}`, ...lines].join("\n");
}
