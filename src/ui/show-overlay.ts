import { copyToClipboard, type ExtensionAPI, type ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { TUI } from "@mariozechner/pi-tui";
import { getEditorCommand } from "../host/environment.ts";
import { renderImmediately } from "../host/tui.ts";
import { formatPlural } from "../utils/format.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import { type OverlayContent, type OverlayHost, TabbedOverlay } from "./overlay.ts";

const loadEditorModule = createLazyImport(() => import("./editor.ts"));

const copyText = (text: string): Promise<string> =>
  copyToClipboard(text).then(
    () => `Copied ${formatPlural(text.length, "character")}.`,
    () => "Copying to the clipboard failed. Press e to open the text in an editor.",
  );

/** Displays a tabbed overlay in pi's TUI. Resolves when the user closes it. */
export async function showOverlay<Snapshot>(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  content: OverlayContent<Snapshot>,
): Promise<void> {
  const createHost = (tui: TUI, close: () => void): OverlayHost => ({
    getTerminalRows: () => tui.terminal.rows,
    requestRender: () => tui.requestRender(),
    close,
    copyText,
    editText: async (text) => (await loadEditorModule()).viewInEditor(text, tui, getEditorCommand(pi)),
  });
  let activeTui: TUI | undefined;
  await ctx.ui.custom<void>(
    (tui, theme, _keybindings, done) => {
      activeTui = tui;
      return new TabbedOverlay(content, theme, createHost(tui, done));
    },
    {
      overlay: true,
      overlayOptions: { anchor: "center", width: "90%", minWidth: 80 },
      onHandle: () => activeTui && renderImmediately(activeTui),
    },
  );
}
