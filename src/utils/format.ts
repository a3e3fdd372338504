/** `Intl` is not used, because its first call blocks for tens of milliseconds. */
const groupDigits = (number: string): string => number.replace(/\B(?=(\d{3})+(?!\d))/g, ",");

/** 12,345. */
export const formatCount = (count: number): string => groupDigits(String(Math.round(count)));

/** 950, 1.2k, 178k, 1.8M. */
export function formatTokens(tokens: number): string {
  const magnitude = Math.abs(tokens);
  if (magnitude < 1000) return String(Math.round(tokens));
  if (magnitude < 99_950) return `${Number((tokens / 1000).toFixed(1))}k`;
  if (magnitude < 999_500) return `${Math.round(tokens / 1000)}k`;
  return `${Number((tokens / 1_000_000).toFixed(2))}M`;
}

export const formatPercent = (part: number, total: number, digits = 0): string =>
  `${(total > 0 ? (100 * part) / total : 0).toFixed(digits)}%`;

export const formatPlural = (count: number, noun: string, pluralNoun = `${noun}s`): string =>
  `${formatCount(count)} ${count === 1 ? noun : pluralNoun}`;

/** $0.00, $0.004, $3.20, $1,250.00. Amounts below one cent keep one significant digit. */
export const formatDollars = (dollars: number): string =>
  `$${dollars >= 1e-6 && dollars < 0.0095 ? dollars.toPrecision(1) : groupDigits(dollars.toFixed(2))}`;

/** 45s, 12m, 1h 30m. */
export function formatDuration(durationMs: number): string {
  const [seconds, minutes] = [Math.ceil(durationMs / 1000), Math.round(durationMs / 60_000)];
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m`;
  return `${Math.floor(minutes / 60)}h${minutes % 60 ? ` ${minutes % 60}m` : ""}`;
}

export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Replaces each run of control characters, bidirectional overrides and whitespace with one space. */
export const sanitizeLine = (text: string): string => text.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, " ").trim();

/** Truncates to `maxLength` UTF-16 code units, without splitting a surrogate pair. */
export const truncateText = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…`;

/** At most 40 characters, with long paths reduced to their file names: `read a/b/c/cart.ts` becomes `read …/cart.ts`. */
export const truncateLabel = (label: string): string =>
  truncateText(label.replace(/(^| )(?:[^ /]*\/){3,}/g, "$1…/"), 40);

const EXCERPT_LENGTH = 100;

/** The start of `text` as one sanitized line. */
export const createExcerpt = (text: string): string =>
  truncateText(sanitizeLine(text.slice(0, 4 * EXCERPT_LENGTH)), EXCERPT_LENGTH);
