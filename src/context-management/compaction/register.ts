import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../../accounting/register.ts";
import { getTokenLimit } from "../../accounting/window-usage.ts";
import type { OtherExtensionsQuery } from "../../host/compaction-events.ts";
import type { CompactionDraft, CompactionReason, HostEventByType } from "../../host/types.ts";
import {
  type CompactionDetails,
  type CompactionTrigger,
  findLatestCompaction,
  getCompactionDetails,
  getDraftDetails,
  type OwnCompactionDraft,
} from "../../session/compaction-entry.ts";
import { RECALL_TOOL_NAME } from "../../session/original-output.ts";
import { formatTokens } from "../../utils/format.ts";
import { createLazyImport } from "../../utils/lazy-import.ts";
import { type EarlyCompactionApi, subscribeEarlyCompactions } from "./early-compaction.ts";
import { getLimits } from "./limits.ts";
import { formatNotice, NOTICE_ENTRY_TYPE, registerNotices } from "./notice.ts";
import type { UndoPlan } from "./undo.ts";

const loadCompactor = createLazyImport(() => import("./compactor.ts"));
const loadCommands = createLazyImport(() => import("./commands.ts"));
const loadUndo = createLazyImport(() => import("./undo.ts"));

export interface CompactionApi {
  /** The context size from which automatic compaction may act; undefined if it is off. */
  getBudgetTokens(ctx: ExtensionContext): number | undefined;
  getUndoableCompaction(ctx: ExtensionContext): Promise<{ restoredTokens: number } | undefined>;
  undoCompaction(ctx: ExtensionContext): Promise<string>;
  /** Answers a compaction that pi started and that no other extension has answered. */
  answerCompaction(
    event: HostEventByType<"session_before_compact">,
    ctx: ExtensionContext,
    reason: CompactionReason,
  ): Promise<{ compaction: OwnCompactionDraft } | { cancel: true } | undefined>;
  /** Subscribes the compactions that pi does not start. Separate, because pruning's `turn_end` handler must run first. */
  subscribe(queryOtherExtensions: OtherExtensionsQuery): EarlyCompactionApi;
}

export function registerCompaction(services: Services): CompactionApi {
  const { pi, host, hooks, tracker, settings, changes } = services;
  const showNotice = registerNotices(services);

  const isRecallActive = (): boolean => pi.getActiveTools().includes(RECALL_TOOL_NAME);
  const isEnabled = (): boolean => settings.current.compaction.enabled && isRecallActive();

  function getBudgetTokens(ctx: ExtensionContext): number | undefined {
    const usage = tracker.getUsage(ctx);
    if (!isEnabled() || usage.compactAbove === undefined || usage.contextWindow <= 0) return undefined;
    const { budgetTokens, limitTokens } = getLimits(settings.current.compaction, usage);
    return Math.min(budgetTokens, limitTokens);
  }

  async function createDraft(
    ctx: ExtensionContext,
    trigger: CompactionTrigger,
  ): Promise<OwnCompactionDraft | undefined> {
    const { planCompaction, readPlanInput } = await loadCompactor();
    const plan = planCompaction(await readPlanInput(services, ctx), trigger);
    return "draft" in plan ? plan.draft : undefined;
  }

  async function commitCompaction(ctx: ExtensionContext, draft: CompactionDraft): Promise<void> {
    if (!(await host.appendCompaction(ctx, draft))) recordCompaction(ctx, getDraftDetails(draft));
    await tracker.syncBranch(ctx);
    await changes.emit(ctx);
  }

  function recordCompaction(ctx: ExtensionContext, details: CompactionDetails | undefined): void {
    if (!details || details.method === "summary") return;
    pi.appendEntry(NOTICE_ENTRY_TYPE, details);
    if (details.method === "extractive") showNotice(ctx, details);
  }

  function requireIdle(ctx: ExtensionContext): void {
    if (!ctx.isIdle()) throw new Error("a run is in progress; wait for it to end, or press Escape");
  }

  hooks.registerCommand("context-compact", {
    description: "Compact without a model call; everything stays searchable (--yes: do not ask)",
    async handler(args, ctx) {
      if (!isRecallActive())
        throw new Error(`the ${RECALL_TOOL_NAME} tool is off, so the model could not retrieve removed content`);
      requireIdle(ctx);
      await (await loadCommands()).handleCompactCommand(services, ctx, args, (draft) => {
        requireIdle(ctx);
        return commitCompaction(ctx, draft);
      });
    },
  });

  // pi 1.x can pass an older entry that has the same summary, so the branch is the source.
  hooks.on("session_compact", async (_event, ctx) => {
    const entry = findLatestCompaction((await tracker.syncBranch(ctx)).entries);
    recordCompaction(ctx, entry && getCompactionDetails(entry));
  });

  const planUndo = async (ctx: ExtensionContext): Promise<UndoPlan | undefined> =>
    (await loadUndo()).planUndo((await tracker.syncBranch(ctx)).entries, tracker.getUsage(ctx).tokens);

  return {
    getBudgetTokens,
    getUndoableCompaction: planUndo,

    async undoCompaction(ctx) {
      requireIdle(ctx);
      const undo = await planUndo(ctx);
      if (!undo) throw new Error("the latest compaction was not made by this extension, or there is none");
      const details = undo.draft.details.contextKeeper;
      const limitTokens = getTokenLimit(tracker.getUsage(ctx));
      if (details.tokensAfter > limitTokens)
        throw new Error(
          `undoing the compaction needs ~${formatTokens(details.tokensAfter)} tokens, but the limit is ${formatTokens(limitTokens)}. /context-search brings back single items`,
        );
      await commitCompaction(ctx, undo.draft);
      return formatNotice(details);
    },

    async answerCompaction(event, ctx, reason) {
      if (!isEnabled()) return undefined;
      if (reason === "manual") {
        const compaction = await (await loadCompactor())
          .createModelCompaction(services, ctx, event)
          .catch((error: unknown) => {
            if (!event.signal.aborted) throw error;
          });
        return compaction ? { compaction } : undefined;
      }
      const compaction = await createDraft(ctx, reason);
      if (compaction) return { compaction };
      // Cancelling an overflow recovery would abandon the retry.
      return reason === "threshold" ? { cancel: true } : undefined;
    },

    subscribe: (queryOtherExtensions) =>
      subscribeEarlyCompactions(services, {
        getBudgetTokens,
        createDraft,
        commitCompaction,
        showNotice,
        loadCompactor,
        queryOtherExtensions,
      }),
  };
}
