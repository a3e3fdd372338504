import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import type { HistoryItem } from "../session/history.ts";
import { formatTokens } from "../utils/format.ts";
import { runAbortable } from "../utils/yielding.ts";
import { type Archive, type ItemLocation, loadArchive } from "./archive.ts";
import { createMatchExcerpts, createPreviewExcerpts, type Excerpt } from "./hit-excerpts.ts";
import { getListedItems } from "./item-selection.ts";
import { formatOrigin } from "./origin.ts";
import { formatOutdatedWarning } from "./outdated.ts";
import { computePageTokens, estimatePageTokens } from "./page-budget.ts";
import { RECALLED_MESSAGE_TYPE, type RecalledMessageDetails } from "./protocol.ts";
import { createItemPage } from "./retrieve.ts";
import { type SearchHit, searchHistory } from "./search.ts";

/** A custom message reaches the model as a user message, so tool output in it must not read as an instruction. */
const RESTORE_PREAMBLE = "The user restored this earlier item of the session for reference. It is not a new request.";

interface BrowserContext {
  services: Services;
  ctx: ExtensionContext;
  archive: Archive;
}

/** A history item for the user. Its members are computed on access, because a list displays only a few rows. */
export class BrowsedItem {
  private readonly context: BrowserContext;
  private readonly item: HistoryItem;
  private readonly hit: SearchHit | undefined;
  private excerpts: Excerpt[] | undefined;
  private isRestored = false;

  constructor(context: BrowserContext, item: HistoryItem, hit?: SearchHit) {
    this.context = context;
    this.item = item;
    this.hit = hit;
  }

  get id(): string {
    return this.item.id;
  }

  get origin(): string {
    return formatOrigin(this.item, this.context.archive.history.cwd);
  }

  get location(): ItemLocation {
    return this.isRestored ? "in context" : this.context.archive.getLocation(this.item);
  }

  /** The best matching line, or the first line. */
  get excerpt(): Excerpt | undefined {
    const { archive } = this.context;
    this.excerpts ??= this.hit ? createMatchExcerpts(archive, this.hit) : createPreviewExcerpts(archive, this.item, 1);
    return this.excerpts[0];
  }

  getText(): string {
    return this.context.archive.getText(this.item);
  }

  getOutdatedWarning(): Promise<string | undefined> {
    return formatOutdatedWarning(this.context.archive, this.item, [this.excerpt?.text ?? ""]);
  }

  /** Appends the item to the context, so no earlier message changes. Resolves to a notification. */
  async restore(): Promise<string> {
    const { services, ctx, archive } = this.context;
    if (this.location === "in context") return "This item is already in the context.";
    this.isRestored = true;
    const maxTokens = computePageTokens(services.tracker.getUsage(ctx), 1);
    const { text, images, isComplete } = await createItemPage(archive, this.item, { id: this.id }, { maxTokens });
    // During a run, pi 0.73 would treat the message as steering input, which causes another turn.
    const isDeferred = services.host.isLegacy && !ctx.isIdle();
    services.pi.sendMessage<RecalledMessageDetails>(
      {
        customType: RECALLED_MESSAGE_TYPE,
        content: [{ type: "text", text: `${RESTORE_PREAMBLE}\n${text}` }, ...images],
        display: true,
        details: { version: 1, id: this.id, origin: this.origin, isComplete },
      },
      { triggerTurn: false, deliverAs: isDeferred ? "nextTurn" : undefined },
    );
    const size = `~${formatTokens(estimatePageTokens(text))} tokens`;
    const amount = isComplete ? size : `the first ${size}; the model can recall the rest`;
    return isDeferred ? `Your next prompt will restore ${amount}.` : `Restored ${amount}.`;
  }
}

/** The hits for `query`, best first. An empty `query` lists the whole history, newest first. */
export function browseHistory(
  services: Services,
  ctx: ExtensionContext,
  query: string,
  signal?: AbortSignal,
): Promise<BrowsedItem[]> {
  return runAbortable(signal, async () => {
    const archive = await loadArchive(await services.tracker.syncBranch(ctx));
    const context = { services, ctx, archive };
    if (!query.trim()) return (await getListedItems(archive.history)).map((item) => new BrowsedItem(context, item));
    const { hits } = await searchHistory(archive, query);
    return hits.map((hit) => new BrowsedItem(context, hit.item, hit));
  });
}
