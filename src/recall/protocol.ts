import { normalizeRecallId } from "../session/original-output.ts";

/** The custom message that appends a history item to the context again. */
export const RECALLED_MESSAGE_TYPE = "context-keeper:recalled";

export interface RecalledMessageDetails {
  version: 1;
  id: string;
  origin: string;
  /** False if only the item's first page fitted. */
  isComplete: boolean;
}

/** The arguments of `context_recall`. */
export interface RecallRequest {
  query?: string;
  id?: string;
  /** "5-9", "5-" or "5", counted from 1. "5@700-" starts at that column, for a line that exceeds one page. */
  lines?: string;
  pattern?: string;
  /** The number of the first hit, or with `id` of the first line, counted from 1. */
  offset?: number;
}

export interface RecallResultDetails {
  /** One line for the transcript, such as "3 hits". */
  summary: string;
}

/** Models send null or "" for an unused parameter, a number for an id or a line, and an array for a list. */
export function normalizeRequest(input: unknown): RecallRequest {
  const { query, id, lines, pattern, offset } = (input ?? {}) as Record<string, unknown>;
  const toText = (value: unknown, separator: string): string => [value ?? []].flat().join(separator);
  const idText = toText(id, ", ").trim();
  const request = {
    query: toText(query, " ").trim(),
    // Any other text is kept for the error message.
    id: /^\D*\d{1,9}\D*$/.test(idText) ? normalizeRecallId(idText) : idText,
    lines: toText(lines, "-").trim(),
    pattern: toText(pattern, "|"),
    offset: Math.max(0, Math.trunc(Number(offset))),
  };
  return Object.fromEntries(Object.entries(request).filter(([, value]) => value));
}
