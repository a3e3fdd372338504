import type { TUI } from "@mariozechner/pi-tui";

/** In a long session pi 1.x throttles frames that no key caused, such as an overlay's first frame. */
export function renderImmediately(tui: TUI & { requestImmediateRender?: () => void }): void {
  tui.requestImmediateRender?.();
}

/** Releases the terminal for a child process. Without `preserveScreen`, pi 1.x prints the full transcript. */
export function suspendTui(tui: TUI): void {
  (tui.stop as (options: object) => void)({ preserveScreen: true });
}
