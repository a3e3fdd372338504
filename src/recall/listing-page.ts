import type { HistoryItem } from "../session/history.ts";
import { createExcerpt, formatPlural } from "../utils/format.ts";
import { filterYielding } from "../utils/yielding.ts";
import type { Archive } from "./archive.ts";
import { getListedItems } from "./item-selection.ts";
import { formatOrigin } from "./origin.ts";
import { estimatePageTokens } from "./page-budget.ts";
import { getDocument } from "./search-index.ts";
import type { SearchPage } from "./search-page.ts";

const FOOTER_TOKENS = 40;

async function formatListedItem(archive: Archive, item: HistoryItem): Promise<string> {
  const description =
    item.call || item.kind === "shell"
      ? formatPlural((await getDocument(archive, item)).lineCount, "line")
      : JSON.stringify(createExcerpt(archive.getText(item)));
  return `id ${item.id}: ${formatOrigin(item, archive.history.cwd)}; ${archive.getLocation(item)}; ${description}`;
}

/** The items that have left the context, newest first, from `startIndex` on. */
export async function createListingPage(archive: Archive, startIndex: number, maxTokens: number): Promise<SearchPage> {
  const items = await filterYielding(
    await getListedItems(archive.history),
    (item) => archive.getLocation(item) !== "in context",
  );
  if (items.length === 0)
    return { text: "Nothing has left the context. Pass query to search the session.", summary: "nothing to list" };
  if (startIndex >= items.length) throw new Error(`offset must be within 1-${items.length}, not ${startIndex + 1}.`);
  const lines: string[] = [];
  let remainingTokens = maxTokens - FOOTER_TOKENS;
  for (const item of items.slice(startIndex)) {
    const line = await formatListedItem(archive, item);
    remainingTokens -= estimatePageTokens(`${line}\n`);
    if (remainingTokens < 0 && lines.length > 0) break;
    lines.push(line);
  }
  const endIndex = startIndex + lines.length;
  const continuation = endIndex < items.length ? ` More: offset ${endIndex + 1}.` : "";
  const footer = `Items ${startIndex + 1}-${endIndex} of ${items.length} that left the context, newest first.${continuation} Pass id to read one, or query to search.`;
  return {
    text: `${lines.join("\n")}\n\n${footer}`,
    summary: `${lines.length} of ${formatPlural(items.length, "item")}`,
  };
}
