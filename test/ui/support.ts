import stripAnsi from "strip-ansi";
import { onTestFinished } from "vitest";
import { TabbedOverlay } from "../../src/ui/overlay.ts";

const createStyle = (code) => (text) => `\x1b[${code}m${text}\x1b[0m`;
export const THEME = {
  fg: (_color, text) => createStyle(36)(text),
  bg: (_color, text) => createStyle(44)(text),
  bold: createStyle(1),
};

export function createTestOverlay(content, rows = 24, host = {}) {
  const overlay = new TabbedOverlay(content, THEME, {
    getTerminalRows: () => rows,
    requestRender() {},
    close() {},
    ...host,
  });
  onTestFinished(() => overlay.dispose());
  return overlay;
}

/** Presses `keys`, with a frame before each as in pi. Returns the last frame without colors. */
export function pressKeys(overlay, keys = [], width = 80) {
  for (const key of keys) {
    overlay.render(width);
    overlay.handleInput(key);
  }
  return stripAnsi(overlay.render(width).join("\n"));
}
