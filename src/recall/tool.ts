import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { BranchState } from "../accounting/branch-state.ts";
import type { Services } from "../accounting/register.ts";
import type { ContentBlocks } from "../host/types.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import { truncateText } from "../utils/format.ts";
import { forEachYielding, runAbortable } from "../utils/yielding.ts";
import { type Archive, loadArchive } from "./archive.ts";
import { getPendingItems } from "./item-selection.ts";
import { createListingPage } from "./listing-page.ts";
import { computePageTokens } from "./page-budget.ts";
import type { RecallRequest, RecallResultDetails } from "./protocol.ts";
import { type ItemPage, type PageOptions, retrieveItem } from "./retrieve.ts";
import { createSearchPage, type SearchPage } from "./search-page.ts";

const SEARCH_PAGE_TOKENS = 600;

/** Answers `request` from `archive`. Resolves to undefined if no item has `request.id`. */
export async function answerRequest(
  archive: Archive,
  request: RecallRequest,
  options: PageOptions,
): Promise<(SearchPage & Partial<ItemPage>) | undefined> {
  const { id, lines, offset = 1, query = request.pattern } = request;
  if (id !== undefined) {
    const item = archive.findItem(id);
    return item && retrieveItem(archive, item, request, options);
  }
  const maxTokens = Math.min(SEARCH_PAGE_TOKENS, options.maxTokens);
  if (query?.trim()) return createSearchPage(archive, query, offset - 1, maxTokens);
  if (lines !== undefined) throw new Error("lines requires id. Pass query to find an id.");
  return createListingPage(archive, offset - 1, maxTokens);
}

/** Covers every branch, because a branch summary or the user can cite an id of another one. */
async function createSessionArchive({ sessionManager, cwd }: ExtensionContext): Promise<Archive> {
  const allEntries = new BranchState(cwd);
  await forEachYielding(sessionManager.getEntries(), (entry) => allEntries.applyEntry(entry));
  return loadArchive(allEntries);
}

export function executeRecall(
  { tracker }: Services,
  ctx: ExtensionContext,
  request: RecallRequest,
  signal: AbortSignal | undefined,
): Promise<{ content: ContentBlocks; details: RecallResultDetails }> {
  return runAbortable(signal, async () => {
    const branch = await tracker.syncBranch(ctx);
    const archive = await loadArchive(branch);
    const parallelCalls = getPendingItems(archive.history).filter(
      ({ kind, call }) => kind === "toolCall" && call?.name === RECALL_TOOL_NAME,
    );
    const options = { maxTokens: computePageTokens(tracker.getUsage(ctx), parallelCalls.length || 1), signal };
    let page = await answerRequest(archive, request, options);
    if (!page && ctx.sessionManager.getEntries().length > branch.entries.length)
      page = await answerRequest(await createSessionArchive(ctx), request, options);
    if (!page)
      throw new Error(
        `Nothing in this session has the id ${truncateText(request.id ?? "", 40)}. Pass one 9-digit id from a marker, summary or search hit, or pass query to search.`,
      );
    return {
      content: [{ type: "text" as const, text: page.text || "(empty)" }, ...(page.images ?? [])],
      details: { summary: page.summary },
    };
  });
}
