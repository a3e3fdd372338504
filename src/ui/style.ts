import type { Theme } from "@mariozechner/pi-coding-agent";
import { truncateToWidth, visibleWidth } from "@mariozechner/pi-tui";

/** Pads or truncates `line` to exactly `width` columns. */
export function fitToWidth(line: string, width: number): string {
  const paddingWidth = width - visibleWidth(line);
  return paddingWidth >= 0 ? line + " ".repeat(paddingWidth) : truncateToWidth(line, width, "…", true);
}

export const INVERSE_ON = "\x1b[7m";

// Literal SGR codes, because the theme's styles emit nothing when color is disabled.
export const styleInverse = (text: string): string => `${INVERSE_ON}${text}\x1b[27m`;
export const styleUnderline = (text: string): string => `\x1b[4m${text}\x1b[24m`;

export const styleHeading = (theme: Theme, text: string): string => theme.bold(theme.fg("accent", text));
