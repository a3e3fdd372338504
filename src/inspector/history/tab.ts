import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { type KeyId, matchesKey } from "@mariozechner/pi-tui";
import { createBlock, EMPTY_BLOCK, toPlainText } from "../../ui/document.ts";
import { Pager } from "../../ui/pager.ts";
import type { Screen } from "../../ui/view.ts";
import { sanitizeLine } from "../../utils/format.ts";
import type { TabContext, TabDefinition } from "../tabs/tab.ts";
import type { HistoryRow, HistorySource } from "./source.ts";
import { HistoryView } from "./view.ts";

const LIST_HINTS = "/ search · Enter show · y copy · r restore · ? keys · q close";
const INPUT_HINTS = "Type to search · ↑ ↓ select · Enter show · Esc other keys";
const DETAIL_HINTS = "q back · / search · y copy · e editor · r restore";
const HELP_TEXT = `/                            Search the whole session as you type
Enter                        Show the item's original text
y  e                         Copy the item, or open it in your editor
r                            Append the item to the context again`;
/** While the search field has the focus, these keys move through the list, and these end the input. */
const LIST_KEYS: readonly KeyId[] = ["up", "down", "pageUp", "pageDown"];
const BLUR_KEYS: readonly KeyId[] = ["enter", "escape", "tab", "shift+tab"];
/** The length of the text by which the pager finds a hit's line. */
const LOCATOR_LENGTH = 40;

async function createItemScreen(row: HistoryRow, context: TabContext): Promise<Screen> {
  const [text, warning] = [row.getText(), await row.getOutdatedWarning()];
  const textBlock = { getText: () => text, hasLineNumbers: true };
  const blocks = [
    createBlock(`${row.origin} · ${row.location} · id ${row.id}`, "heading"),
    ...(warning ? [createBlock(warning, "warning")] : []),
    EMPTY_BLOCK,
    textBlock,
  ];
  const view = Object.assign(new Pager(blocks, context.theme), { getPlainText: () => toPlainText([textBlock]) });
  const { excerpt } = row;
  if (excerpt?.isMatch && excerpt.lineNumber + blocks.length > context.height)
    await view.setQuery(excerpt.text.replace(/^[…\s]+/, "").slice(0, LOCATOR_LENGTH));
  return { view, hints: DETAIL_HINTS, actions: { restore: () => restoreRow(row, context) } };
}

async function restoreRow(row: HistoryRow | undefined, context: TabContext): Promise<string | undefined> {
  const notification = await row?.restore();
  await context.refreshSnapshot();
  return notification;
}

function createHistoryScreen(view: HistoryView, context: TabContext): Screen {
  return {
    view,
    get hints() {
      return view.input ? INPUT_HINTS : LIST_HINTS;
    },
    actions: {
      search: () => view.focusInput(),
      async open() {
        const row = await view.waitForSelectedRow();
        if (row) context.pushScreen(await createItemScreen(row, context));
      },
      restore: async () => restoreRow(await view.waitForSelectedRow(), context),
    },
    handleInput(data) {
      const { input } = view;
      const isPressed = (key: KeyId): boolean => matchesKey(data, key);
      if (!input || LIST_KEYS.some(isPressed)) return false;
      if (BLUR_KEYS.some(isPressed)) {
        view.input = undefined;
        // Escape in an empty field closes the overlay. Enter and Tab keep their usual action.
        return isPressed("escape") && view.searchText !== "";
      }
      input.handleInput(data);
      if (input.value !== view.searchText) context.runGuarded(() => view.setQuery(input.value));
      return true;
    },
  };
}

/** `initialQuery` is set if `/context-search` opened the overlay. An empty one focuses the search field. */
export function createHistoryTab(source: HistorySource, ctx: ExtensionContext, initialQuery?: string): TabDefinition {
  return {
    name: "History",
    helpText: HELP_TEXT,
    createScreen(context) {
      const view = new HistoryView(
        (query, signal) => source.browseHistory(ctx, query, AbortSignal.any([signal, context.signal])),
        context.theme,
      );
      context.runGuarded(() => view.setQuery(sanitizeLine(initialQuery ?? "")));
      if (initialQuery === "") view.focusInput();
      return createHistoryScreen(view, context);
    },
  };
}
