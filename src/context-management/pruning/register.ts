import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { MessagePart } from "../../accounting/parts.ts";
import type { Services } from "../../accounting/register.ts";
import type { CompactionReason, ToolCall } from "../../host/types.ts";
import { createLazyImport } from "../../utils/lazy-import.ts";
import type { SchedulingMode } from "./plan.ts";
import type { PruneAction, Pruner } from "./pruner.ts";
import type { CompactionUndoApi } from "./restore-command.ts";

const loadPruneCommandModule = createLazyImport(() => import("./prune-command.ts"));
const loadRestoreCommandModule = createLazyImport(() => import("./restore-command.ts"));
const loadStubGuardModule = createLazyImport(() => import("./stub-guard.ts"));
const loadPrunerModule = createLazyImport(() => import("./pruner.ts"));
const loadPolicyModule = createLazyImport(() => import("./policy.ts"));
const loadRewritingModule = createLazyImport(() => import("../request-rewriting.ts"));
const loadPrefixChangesModule = createLazyImport(() => import("../../session/prefix-changes.ts"));
const loadLegacyRecoveryModule = createLazyImport(() => import("../../host/legacy/overflow-recovery.ts"));

export interface PruningApi {
  estimatePrunableTokens(ctx: ExtensionContext, scheduling?: SchedulingMode): Promise<number>;
  /** Resolves to the lines that the user should confirm before `applyAction`, if any. */
  previewAction(ctx: ExtensionContext, action: PruneAction, parts: MessagePart[]): Promise<string[] | undefined>;
  /** Resolves to a message that describes the result. */
  applyAction(ctx: ExtensionContext, action: PruneAction, parts: MessagePart[]): Promise<string>;
  /** Loads the pruning code ahead of its first use. */
  preload(): Promise<unknown>;
  /** Applies `pruning.auto`. Resolves to whether pruning has made the compaction that pi began unnecessary. */
  avoidCompaction(ctx: ExtensionContext, reason: CompactionReason): Promise<boolean>;
}

export function registerPruning(services: Services, compaction?: CompactionUndoApi): PruningApi {
  const { hooks, tracker, settings } = services;
  const createPruner = async (ctx: ExtensionContext): Promise<Pruner> =>
    (await loadPrunerModule()).Pruner.create(services, ctx);

  hooks.registerCommand("context-prune", {
    description: "Replace old tool output with short stubs, keeping the conversation (--yes: do not ask)",
    handler: async (args, ctx) => (await loadPruneCommandModule()).handlePruneCommand(services, ctx, args),
  });
  hooks.registerCommand("context-restore", {
    description: "Restore pruned items or undo the latest compaction (--all: everything)",
    handler: async (args, ctx) =>
      (await loadRestoreCommandModule()).handleRestoreCommand(services, compaction, ctx, args),
  });

  let runningAutoPrune: Promise<void> | undefined;
  const pruneAutomatically = async (ctx: ExtensionContext): Promise<void> => {
    if (!settings.current.pruning.auto) return;
    runningAutoPrune ??= createPruner(ctx)
      .then((pruner) => pruner.pruneAutomatically())
      .finally(() => {
        runningAutoPrune = undefined;
      });
    await runningAutoPrune;
  };
  const pruneAboveThreshold = async (ctx: ExtensionContext): Promise<void> => {
    if (settings.current.pruning.auto && (await loadPolicyModule()).isAboveCompactionThreshold(tracker.getUsage(ctx)))
      await pruneAutomatically(ctx);
  };
  hooks.on("turn_end", async ({ message }, ctx) => {
    if (!settings.current.pruning.auto || message.role !== "assistant") return;
    if ((await loadPolicyModule()).isCompleteResponse(message)) await pruneAboveThreshold(ctx);
  });
  // pi 0.73 starts the next request without waiting for `turn_end` handlers.
  if (services.host.isLegacy)
    hooks.on("context", async ({ messages }, ctx) => {
      if (messages.at(-1)?.role === "toolResult") await pruneAboveThreshold(ctx);
    });
  // The messages are mutated: pi 1.x would merge its system messages into one if the handler returned a new array.
  hooks.on("context", async ({ messages }, ctx) =>
    (await loadRewritingModule()).rewriteRequest(services, ctx, messages),
  );

  hooks.on("tool_call", async ({ toolCallId, toolName, input }, ctx) => {
    const branch = await tracker.syncBranch(ctx);
    if (!branch.pruneState.everPruned) return undefined;
    const call = { type: "toolCall", id: toolCallId, name: toolName, arguments: input } as ToolCall;
    const reason = await (await loadStubGuardModule()).getBlockReason(call, branch.getHistory());
    return reason ? { block: true, reason } : undefined;
  });

  services.changes.subscribe(async (ctx) => {
    if ((await tracker.syncBranch(ctx)).pruneState.hasUnsupportedVersion)
      services.notifier.warnOnce(
        ctx,
        "this session was pruned by a newer version, so that content is sent unpruned. Update pi-context-keeper to apply it.",
      );
  });

  return {
    estimatePrunableTokens: async (ctx, scheduling) => (await createPruner(ctx)).estimatePrunableTokens(scheduling),
    previewAction: async (ctx, action, parts) => (await createPruner(ctx)).previewAction(action, parts),
    applyAction: async (ctx, action, parts) => (await createPruner(ctx))[action](parts),
    preload: loadPrunerModule,
    async avoidCompaction(ctx, reason) {
      const { pruneState, entries } = await tracker.syncBranch(ctx);
      const { canReplaceCompaction, isCompactionUnnecessary } = await loadPolicyModule();
      if (!canReplaceCompaction(reason, entries)) return false;
      const { getPrefixChanges } = await loadPrefixChangesModule();
      const canSkipCompaction = (): boolean =>
        isCompactionUnnecessary(tracker.getUsage(ctx), {
          stubCount: pruneState.stubs.size,
          isUsageStale: getPrefixChanges(entries).isUsageStale,
        });
      if (!canSkipCompaction()) await pruneAutomatically(ctx);
      if (!canSkipCompaction()) return false;
      if (reason === "overflow" && services.host.isLegacy) (await loadLegacyRecoveryModule()).rebuildAgentMessages(ctx);
      return true;
    },
  };
}
