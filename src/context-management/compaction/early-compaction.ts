import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../../accounting/register.ts";
import type { OtherExtensionsQuery } from "../../host/compaction-events.ts";
import type { CompactionDraft, TurnEndEntries } from "../../host/types.ts";
import {
  type CompactionDetails,
  type CompactionTrigger,
  findLatestCompaction,
  getCompactionDetails,
  getDraftDetails,
  type OwnCompactionDraft,
} from "../../session/compaction-entry.ts";
import { getLimits } from "./limits.ts";
import { NOTICE_ENTRY_TYPE } from "./notice.ts";

/** Long enough for pi to send the request first. */
const PRELOAD_DELAY_MS = 50;
/** A compaction above `limitTokens` that pi does not start is skipped if it keeps at least this ratio of the context. */
const MAX_REMAINING_RATIO = 0.85;
/** pi also omits a response before it retries a transient error, which the user can then cancel. */
const OVERFLOW_ERROR_PATTERN =
  /^(?!.*(?:rate.?limit|overloaded|\b429\b)).*(?:too (?:long|large|many tokens)|context|exceed)/is;

interface CompactionOperations {
  getBudgetTokens(ctx: ExtensionContext): number | undefined;
  createDraft(ctx: ExtensionContext, trigger: CompactionTrigger): Promise<OwnCompactionDraft | undefined>;
  commitCompaction(ctx: ExtensionContext, draft: CompactionDraft): Promise<void>;
  showNotice(ctx: ExtensionContext, details: CompactionDetails): void;
  loadCompactor(): Promise<typeof import("./compactor.ts")>;
  queryOtherExtensions: OtherExtensionsQuery;
}

export interface EarlyCompactionApi {
  /** During `turn_end`, the compaction that pi commits after the handlers. */
  getPendingCompaction(ctx: ExtensionContext): { tokensBefore: number; tokensAfter: number } | undefined;
  /** Records that pi has emitted `session_before_compact` since the latest request. */
  recordHostAttempt(): void;
}

/** Starts the compactions that pi does not: at the budget, and where pi finds nothing to cut. */
export function subscribeEarlyCompactions(
  { host, hooks, tracker, settings }: Services,
  operations: CompactionOperations,
): EarlyCompactionApi {
  const { getBudgetTokens, createDraft, commitCompaction, showNotice, loadCompactor, queryOtherExtensions } =
    operations;
  let pending: { leafId: string | null; details: CompactionDetails } | undefined;
  let isPreloaded = false;
  let hasHostAttempted = false;
  const api: EarlyCompactionApi = {
    getPendingCompaction: (ctx) => (pending?.leafId === ctx.sessionManager.getLeafId() ? pending.details : undefined),
    recordHostAttempt() {
      hasHostAttempted = true;
    },
  };

  async function createEarlyDraft(ctx: ExtensionContext): Promise<OwnCompactionDraft | undefined> {
    const usage = tracker.getUsage(ctx);
    if (usage.tokens < (getBudgetTokens(ctx) ?? Infinity)) return undefined;
    const branch = await tracker.syncBranch(ctx);
    const latest = findLatestCompaction(branch.entries);
    // Another extension supplies this session's summaries, so only pi starts compactions.
    if (latest?.fromHook && !getCompactionDetails(latest)) return undefined;
    const { limitTokens } = getLimits(settings.current.compaction, usage);
    if (usage.tokens <= limitTokens) return createDraft(ctx, "budget");
    // pi's own compaction is preferred, because it emits pi's events. Its token count can be lower than `usage.tokens`.
    const { isPossible, isDue } = host.predictCompaction(
      ctx,
      branch.messages.map(({ message }) => message),
    );
    const isNearOverflow = usage.tokens > (limitTokens + usage.contextWindow) / 2;
    if (isPossible && (isDue || !isNearOverflow)) return undefined;
    const draft = await createDraft(ctx, "threshold");
    // Where the system prompt fills most of the limit, every turn would otherwise be followed by a compaction.
    return draft && draft.details.contextKeeper.tokensAfter < usage.tokens * MAX_REMAINING_RATIO ? draft : undefined;
  }

  let isCancelled = false;
  /** Another extension can replace or cancel the compaction, as it can pi's. After a cancel, only pi asks again. */
  async function offerDraft(
    ctx: ExtensionContext,
    draft: OwnCompactionDraft | undefined,
  ): Promise<CompactionDraft | undefined> {
    if (!draft || isCancelled) return undefined;
    const [{ createPreparation }, branch] = [await loadCompactor(), await tracker.syncBranch(ctx)];
    const answer = await queryOtherExtensions(ctx, () =>
      createPreparation(branch, draft, host.getCompactionSettings(ctx)),
    );
    isCancelled = answer !== undefined && "cancel" in answer && answer.cancel;
    return isCancelled ? undefined : answer && "compaction" in answer ? answer.compaction : draft;
  }

  function proposeEntries(
    ctx: ExtensionContext,
    entries: TurnEndEntries["entries"],
    draft: CompactionDraft,
  ): TurnEndEntries {
    const { tokensBefore: _computedByHost, ...compaction } = draft;
    const proposedEntries = [...entries, { ...compaction, type: "compaction" }];
    const details = getDraftDetails(draft);
    if (!details) return { entries: proposedEntries };
    pending = { leafId: ctx.sessionManager.getLeafId(), details };
    showNotice(ctx, details);
    const notice = { type: "custom", customType: NOTICE_ENTRY_TYPE, data: details };
    return { entries: [...proposedEntries, notice] };
  }

  // Before a prompt, the cache may have expired. On pi 0.73 this is also the only point between runs.
  hooks.on("before_agent_start", async (_event, ctx) => {
    const draft = await offerDraft(ctx, await createEarlyDraft(ctx));
    if (draft) await commitCompaction(ctx, draft);
  });
  // Loading and reconstruction overlap a request, so that they delay neither a compaction nor its alert.
  hooks.on("turn_start", (_event, ctx) => {
    if (isPreloaded || getBudgetTokens(ctx) === undefined) return;
    isPreloaded = true;
    void hooks.runGuarded(ctx, "preparing compaction", async () => {
      const branch = await tracker.syncBranch(ctx);
      await sleep(PRELOAD_DELAY_MS, undefined, { ref: false });
      (await loadCompactor()).getKnownFiles(branch.getHistory());
    });
  });
  if (host.isLegacy) return api;
  hooks.on("turn_end", async (event, ctx): Promise<TurnEndEntries | undefined> => {
    const { message, entries = [] } = event as typeof event & Partial<TurnEndEntries>;
    const isFailed = message.role === "assistant" && ["error", "aborted", "length"].includes(message.stopReason);
    // A plan would not reflect the edits or the compaction that another extension has just proposed.
    if (isFailed || entries.some(({ type }) => type === "compaction" || type === "context_edit")) return undefined;
    const draft = await offerDraft(ctx, await createEarlyDraft(ctx));
    return draft && proposeEntries(ctx, entries, draft);
  });

  // To recover from an overflow, pi omits the failed response and compacts. It skips the compaction and the
  // retry, with no event, if all messages fit in its tail, even where the earlier summary is what does not fit.
  hooks.on("turn_start", () => {
    hasHostAttempted = false;
  });
  hooks.on("agent_before_settle", async ({ entries }, ctx) => {
    const [response, edit] = (await tracker.syncBranch(ctx)).entries.filter(({ type }) => type !== "custom").slice(-2);
    const isOmitted = edit?.type === "context_edit" && edit.replacement === null && edit.targetId === response?.id;
    const isOverflow =
      response?.type === "message" &&
      response.message.role === "assistant" &&
      response.message.stopReason === "error" &&
      OVERFLOW_ERROR_PATTERN.test(response.message.errorMessage ?? "");
    if (!isOmitted || !isOverflow || hasHostAttempted || getBudgetTokens(ctx) === undefined) return undefined;
    const draft = await offerDraft(ctx, await createDraft(ctx, "overflow"));
    return draft && { ...proposeEntries(ctx, entries, draft), continue: true };
  });
  return api;
}
