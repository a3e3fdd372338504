import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { sumBy } from "../../accounting/allocation.ts";
import type { BranchState } from "../../accounting/branch-state.ts";
import { createSkillPathResolver } from "../../accounting/items.ts";
import type { MessagePart } from "../../accounting/parts.ts";
import type { Services } from "../../accounting/register.ts";
import { formatThinkingLoss } from "../../accounting/thinking.ts";
import { getTokenLimit } from "../../accounting/window-usage.ts";
import { RECALL_TOOL_NAME } from "../../session/original-output.ts";
import { PRUNE_ENTRY_TYPE, PRUNE_ENTRY_VERSION, type PruneEntryData } from "../../session/prune-state.ts";
import { formatPlural, formatTokens } from "../../utils/format.ts";
import { type ChangeImpact, estimateImpact, type PrefixChange } from "./impact.ts";
import { findPruneCandidates, type PruneCandidate, type SchedulingMode, sumSavedTokens } from "./plan.ts";
import { decideAutoPrune, resolveKeepRecentTokens } from "./policy.ts";
import { formatImpact } from "./preview.ts";
import { formatStub } from "./stub-text.ts";
import {
  countItems,
  estimateSavedTokens,
  getPruneTargets,
  getRestoredTokens,
  MIN_SAVED_TOKENS,
  type PruneTarget,
} from "./targets.ts";

export type PruneAction = "pruneParts" | "restoreParts" | "togglePin";

const getKeys = (targets: readonly PruneTarget[]): string[] => targets.map(({ key }) => key);
const joinSentences = (...sentences: (string | false | undefined)[]): string => sentences.filter(Boolean).join(" ");

/** "3 items", or "3 of 5 items" if `selectedTargets` has more. */
function formatItemCount(targets: readonly PruneTarget[], selectedTargets: readonly PruneTarget[] = targets): string {
  const [count, selectedCount] = [countItems(targets), countItems(selectedTargets)];
  return `${count < selectedCount ? `${count} of ` : ""}${formatPlural(selectedCount, "item")}`;
}

/** Applies pruning decisions to the current branch. Each action resolves to a message that describes its result. */
export class Pruner {
  private readonly services: Services;
  private readonly ctx: ExtensionContext;
  private readonly branch: BranchState;

  constructor(services: Services, ctx: ExtensionContext, branch: BranchState) {
    this.services = services;
    this.ctx = ctx;
    this.branch = branch;
  }

  static async create(services: Services, ctx: ExtensionContext): Promise<Pruner> {
    return new Pruner(services, ctx, await services.tracker.syncBranch(ctx));
  }

  getDisabledReason(): string | undefined {
    if (!this.services.settings.current.pruning.enabled)
      return "pruning is off; turn it on with /context-settings pruning.enabled true";
    if (!this.services.pi.getActiveTools().includes(RECALL_TOOL_NAME))
      return `the ${RECALL_TOOL_NAME} tool is off, so the model could not retrieve pruned content`;
    return undefined;
  }

  getKeepRecentTokens(): number {
    const { settings, tracker } = this.services;
    const isDefault = !settings.sources.has("pruning.keepRecentTokens");
    return resolveKeepRecentTokens(settings.current.pruning.keepRecentTokens, isDefault, tracker.getUsage(this.ctx));
  }

  async findCandidates(scheduling?: SchedulingMode): Promise<PruneCandidate[]> {
    if (this.getDisabledReason()) return [];
    const getSkillName = createSkillPathResolver(this.ctx.cwd, this.services.tracker.getSkillPaths());
    const options = {
      keepRecentTokens: this.getKeepRecentTokens(),
      isSkillPath: (path: string) => getSkillName(path) !== undefined,
    };
    return findPruneCandidates(this.branch, options, scheduling);
  }

  async estimatePrunableTokens(scheduling?: SchedulingMode): Promise<number> {
    return sumSavedTokens(await this.findCandidates(scheduling));
  }

  getPrunedTargets(): PruneTarget[] {
    return getPruneTargets(this.branch).filter(({ part }) => part.pruned);
  }

  estimatePrune(targets: readonly PruneTarget[]): PrefixChange {
    return this.createChange(targets, (target) => -estimateSavedTokens(target, this.branch));
  }

  estimateRestore(targets: readonly PruneTarget[]): PrefixChange {
    return this.createChange(targets, ({ part }) => getRestoredTokens(part));
  }

  estimateImpact(change: PrefixChange): ChangeImpact {
    const { tracker } = this.services;
    const contextTokens = tracker.getUsage(this.ctx).tokens;
    return estimateImpact(this.branch, change, { model: tracker.getPhysicalModel(this.ctx), contextTokens });
  }

  /** The lines to confirm before `action`; undefined unless the model would lose thinking. */
  previewAction(action: PruneAction, parts: readonly MessagePart[]): string[] | undefined {
    const isPrune = action === "pruneParts";
    if (isPrune && this.getDisabledReason()) return undefined;
    const selectedTargets = this.resolveTargets(parts);
    const targets = isPrune ? this.filterPrunable(selectedTargets) : selectedTargets.filter(({ part }) => part.pruned);
    const change = isPrune ? this.estimatePrune(targets) : this.estimateRestore(targets);
    const impact = this.estimateImpact(change);
    if (impact.thinkingLoss.responseCount === 0) return undefined;
    const [verb, effect] = isPrune ? ["Pruning", "frees"] : ["Restoring", "adds"];
    const tokens = formatTokens(Math.abs(change.deltaTokens));
    return [`${verb} ${formatItemCount(targets)} ${effect} ~${tokens} tokens.`, ...formatImpact(impact)];
  }

  async pruneParts(parts: readonly MessagePart[]): Promise<string> {
    const disabledReason = this.getDisabledReason();
    if (disabledReason) return `Nothing pruned: ${disabledReason}.`;
    const selectedTargets = this.resolveTargets(parts);
    const targets = this.filterPrunable(selectedTargets);
    if (targets.length === 0) return `Nothing pruned: ${this.explainEmptySelection(selectedTargets)}.`;
    const { cwd } = this.branch.getHistory();
    const stubs = Object.fromEntries(targets.map(({ key, part, item }) => [key, formatStub(part, item, cwd)]));
    const savedTokens = -(await this.appendPruneEntry({ prune: stubs }));
    return `Pruned ${formatItemCount(targets, selectedTargets)} and freed ~${formatTokens(savedTokens)} tokens.`;
  }

  async restoreParts(parts: readonly MessagePart[]): Promise<string> {
    const targets = this.resolveTargets(parts).filter(({ part }) => part.pruned);
    if (targets.length === 0) return "Nothing restored: the selection is not pruned.";
    const change = this.estimateRestore(targets);
    const { thinkingLoss } = this.estimateImpact(change);
    await this.appendPruneEntry({ restore: getKeys(targets) });
    const usage = this.services.tracker.getUsage(this.ctx);
    return joinSentences(
      `Restored ${formatItemCount(targets)} (~${formatTokens(change.deltaTokens)} tokens).`,
      formatThinkingLoss(thinkingLoss),
      usage.tokens > getTokenLimit(usage) && `The context now exceeds its ${formatTokens(getTokenLimit(usage))} limit.`,
    );
  }

  /** Pins and restores `parts`, or unpins them if all are pinned. */
  async togglePin(parts: readonly MessagePart[]): Promise<string> {
    const keys = getKeys(this.resolveTargets(parts));
    if (keys.length === 0) return "Nothing pinned: this kind of item is never pruned.";
    const { pins, stubs } = this.branch.pruneState;
    const isPinned = keys.every((key) => pins.has(key));
    await this.appendPruneEntry(
      isPinned ? { unpin: keys } : { pin: keys, restore: keys.filter((key) => stubs.has(key)) },
    );
    return isPinned ? "Unpinned." : "Pinned: pruning and compaction keep it.";
  }

  /** Applies `pruning.auto` when a compaction is due. */
  async pruneAutomatically(): Promise<void> {
    const { candidates } = decideAutoPrune(await this.findCandidates(), this.services.tracker.getUsage(this.ctx));
    if (!candidates) return;
    const { thinkingLoss } = this.estimateImpact(this.estimatePrune(candidates));
    const message = joinSentences(
      await this.pruneParts(candidates.map(({ part }) => part)),
      "pruning.auto did this in place of auto-compaction; /context-restore undoes it.",
      formatThinkingLoss(thinkingLoss),
    );
    this.services.notifier.notify(this.ctx, message, "warning");
  }

  /** `parts` can predate a compaction or a branch switch, so they are matched to the context by key. */
  private resolveTargets(parts: readonly MessagePart[]): PruneTarget[] {
    const keys = new Set(parts.map(({ key }) => key));
    return getPruneTargets(this.branch).filter(({ key }) => keys.has(key));
  }

  private filterPrunable(targets: readonly PruneTarget[]): PruneTarget[] {
    const { pins } = this.branch.pruneState;
    return targets.filter((target) => !pins.has(target.key) && estimateSavedTokens(target, this.branch) > 0);
  }

  private explainEmptySelection(targets: readonly PruneTarget[]): string {
    if (targets.length === 0) return "this kind of item cannot be pruned";
    if (targets.some(({ key }) => this.branch.pruneState.pins.has(key))) return "it is pinned (p unpins it)";
    if (targets.some(({ part }) => part.pruned)) return "it is already pruned (r restores it)";
    return `a stub would save less than ${MIN_SAVED_TOKENS} tokens`;
  }

  private createChange(targets: readonly PruneTarget[], getDeltaTokens: (target: PruneTarget) => number): PrefixChange {
    return {
      parts: targets.map(({ part }) => part),
      deltaTokens: this.branch.getTokenScale() * sumBy(targets, getDeltaTokens),
    };
  }

  /** Resolves to the change in the context's tokens. */
  private async appendPruneEntry(data: PruneEntryData): Promise<number> {
    const { pi, tracker, changes } = this.services;
    const tokensBefore = tracker.getUsage(this.ctx).tokens;
    pi.appendEntry(PRUNE_ENTRY_TYPE, { version: PRUNE_ENTRY_VERSION, ...data });
    await tracker.syncBranch(this.ctx);
    const deltaTokens = tracker.getUsage(this.ctx).tokens - tokensBefore;
    await changes.emit(this.ctx);
    return deltaTokens;
  }
}
