import { decodeKittyPrintable, type KeyId, matchesKey } from "@mariozechner/pi-tui";

/** A single-character key is compared with the typed text, so it works with any keyboard layout. */
const BINDINGS = {
  nextTab: ["tab", "right"],
  previousTab: ["shift+tab", "left"],
  down: ["down", "j"],
  up: ["up", "k"],
  top: ["g", "home"],
  bottom: ["G", "end"],
  pageDown: ["pageDown", "ctrl+f"],
  pageUp: ["pageUp", "ctrl+b"],
  halfPageDown: ["ctrl+d"],
  halfPageUp: ["ctrl+u"],
  search: ["/"],
  nextMatch: ["n"],
  previousMatch: ["N"],
  copy: ["y"],
  edit: ["e"],
  open: ["enter"],
  regroup: ["b"],
  remove: ["d"],
  restore: ["r"],
  pin: ["p"],
  switchTools: ["t"],
  help: ["?"],
  back: ["q"],
  cancel: ["escape"],
  close: ["ctrl+c"],
} as const;

export type KeyAction = keyof typeof BINDINGS;

/** Under the Kitty protocol an uppercase letter can arrive as lowercase with Shift. */
export function decodeKeyText(data: string): string {
  const text = decodeKittyPrintable(data) ?? data;
  return /^[a-z]$/.test(text) && matchesKey(data, `shift+${text}` as KeyId) ? text.toUpperCase() : text;
}

export function resolveKeyAction(data: string): KeyAction | undefined {
  const text = decodeKeyText(data);
  const isPressed = (key: string): boolean => (key.length > 1 ? matchesKey(data, key as KeyId) : text === key);
  return (Object.keys(BINDINGS) as KeyAction[]).find((action) => BINDINGS[action].some(isPressed));
}

export const COMMON_KEYS_HELP = `Tab  Shift+Tab  ← →  1-9 0   Change the tab
↑ ↓  j k  wheel  g G         Scroll by a line, to the top, to the bottom
PgUp PgDn  Ctrl+b f u d      Scroll by a page (b, f) or half a page (u, d)
/  n N                       Search text or filter a list; next, previous
y  e                         Copy the text; open a copy in your editor
q  Esc                       Go back or close; Esc first clears a search
A number with ~ is an estimate. The others come from the provider.`;
