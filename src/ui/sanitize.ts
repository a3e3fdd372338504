// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these patterns match control characters.

/**
 * Complete CSI, OSC, charset and cursor-save sequences. An OSC payload has no control character, so an unterminated
 * `ESC ]` cannot consume text up to a later BEL, as it does with strip-ansi.
 */
const ESCAPE_SEQUENCE_PATTERN = /\x1b(?:\[[0-?]*[@-~]|\]\d+;[^\0-\x1f]*(?:\x07|\x1b\\)|[()][0AB]|[78=>])/g;
const UNPRINTABLE_PATTERN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Removes complete escape sequences. Any other ESC becomes a visible symbol, and the text after it is kept. */
export const stripEscapeSequences = (text: string): string =>
  text.replace(ESCAPE_SEQUENCE_PATTERN, "").replaceAll("\x1b", "␛");

/** Returns `text` with no control character except line feed and tab. */
export function sanitizeText(text: string): string {
  if (text.search(UNPRINTABLE_PATTERN) < 0) return text;
  return stripEscapeSequences(text).replace(/\r\n?/g, "\n").replace(UNPRINTABLE_PATTERN, "·");
}
