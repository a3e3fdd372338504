import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import type { WindowUsage } from "../accounting/window-usage.ts";
import { getRunMode } from "../host/environment.ts";
import type { HostEventByType } from "../host/types.ts";
import type { AlertEvent } from "../session/alert-entry.ts";
import { hasAutomaticallyResolvedAlert, hasCompactionAfter, hasResponseSinceCompaction } from "./branch-queries.ts";
import type { AlertDispatcher } from "./dispatcher.ts";
import { type AlertMessage, createThresholdAlert, formatStatusLine } from "./messages.ts";
import { getRemainingMuteMs } from "./mute.ts";
import {
  type AlertState,
  type AlertThreshold,
  evaluateAlertPolicy,
  findReachedThreshold,
  resolveThresholds,
} from "./policy.ts";

export interface AlertDependencies {
  pruning: { estimatePrunableTokens(ctx: ExtensionContext, scheduling: "yielding"): Promise<number> };
  compaction: {
    /** Undefined if automatic compaction is off. */
    getBudgetTokens(ctx: ExtensionContext): number | undefined;
    /** Defined during a `turn_end` after which pi will commit a compaction. */
    getPendingCompaction(ctx: ExtensionContext): { tokensBefore: number; tokensAfter: number } | undefined;
  };
}

export interface UsageSnapshot {
  usage: WindowUsage;
  thresholds: AlertThreshold[];
  /** The token count that the policy evaluates. */
  tokens: number | undefined;
  reached: AlertThreshold | undefined;
  /** Whether automatic compaction is left to resolve `reached` without an alert. */
  isDeferred: boolean;
}

/** "starting" lasts for one check, after the compaction that can precede a prompt. */
type RunPhase = "idle" | "starting" | "active";

const STATUS_KEY = "context-keeper";

/** A reload or a session change creates a new instance, which on pi 0.73 shares no module state with this one. */
const ALERT_STATE_KEY = Symbol.for("pi-context-keeper.alert-state");
const globalState = globalThis as { [ALERT_STATE_KEY]?: { sessionId: string; state: AlertState } };

/** Watches the context size of one session: updates the status line, and enqueues the alerts that the policy fires. */
export class UsageMonitor {
  state: AlertState = {};
  isStuck = false;
  /**
   * True from the opening of a session until its first run. The user is present, so a crossing shows only its
   * warning and stays armed: looking at a large session starts no process and adds no entry.
   */
  isSessionOpening = false;
  private openingWarningTokens: number | undefined;
  private readonly services: Services;
  private readonly dispatcher: AlertDispatcher;
  private readonly dependencies: AlertDependencies;
  private isSessionActive = false;
  private runPhase: RunPhase = "idle";
  private checkedLeafId: string | null = null;
  private timer: NodeJS.Timeout | undefined;
  private displayedStatus: string | undefined;

  constructor(services: Services, dispatcher: AlertDispatcher, dependencies: AlertDependencies) {
    this.services = services;
    this.dispatcher = dispatcher;
    this.dependencies = dependencies;
  }

  /** The cooldown carries over to any next session. The alerted threshold carries over only to the same conversation. */
  start(ctx: ExtensionContext, reason: HostEventByType<"session_start">["reason"]): void {
    const { sessionManager } = ctx;
    const previous = reason === "startup" || this.isSessionActive ? undefined : globalState[ALERT_STATE_KEY];
    if (previous) {
      const isSameConversation =
        reason === "fork"
          ? hasResponseSinceCompaction(sessionManager)
          : previous.sessionId === sessionManager.getSessionId();
      this.state = isSameConversation ? previous.state : { lastAlertAtMs: previous.state.lastAlertAtMs };
    }
    this.isSessionActive = true;
    this.isSessionOpening = reason === "startup" || reason === "resume";
    this.checkedLeafId = sessionManager.getLeafId();
    this.displayedStatus = undefined;
    const { settings, hooks, tracker } = this.services;
    if (settings.current.alerts.enabled) this.updateStatus(ctx, this.getSnapshot(ctx));
    // Until the tracker has read a long session, its usage is an estimate that must not alert.
    void hooks.runGuarded(ctx, "alert check", () => tracker.syncBranch(ctx).then(() => this.checkThresholds(ctx)));
  }

  stop(ctx: ExtensionContext, reason: HostEventByType<"session_shutdown">["reason"]): void {
    // A crossing that waits for the cooldown would be lost when `pi -p` exits.
    if (reason === "quit" && !ctx.hasUI) this.checkThresholds(ctx, { ignoreCooldown: true });
    this.isSessionActive = false;
    clearTimeout(this.timer);
    if (reason !== "quit")
      globalState[ALERT_STATE_KEY] = { sessionId: ctx.sessionManager.getSessionId(), state: this.state };
  }

  getSnapshot(ctx: ExtensionContext): UsageSnapshot {
    const settings = this.services.settings.current.alerts;
    const usage = this.services.tracker.getUsage(ctx);
    const thresholds = resolveThresholds(settings, usage);
    // A response without usage means that the provider reports none, so the estimate has to be used.
    const tokens =
      usage.basis === "provider" || hasResponseSinceCompaction(ctx.sessionManager) ? usage.tokens : undefined;
    const reached = tokens === undefined ? undefined : findReachedThreshold(thresholds, tokens);
    return { usage, thresholds, tokens, reached, isDeferred: reached !== undefined && this.isDeferred(ctx, reached) };
  }

  handleRunStart(ctx: ExtensionContext): void {
    this.isSessionOpening = false;
    this.runPhase = "starting";
    this.checkThresholds(ctx);
    this.openingWarningTokens = undefined;
    this.runPhase = "active";
  }

  handleRunEnd(ctx: ExtensionContext): void {
    this.runPhase = "idle";
    this.checkThresholds(ctx);
  }

  /** Also schedules the next check. */
  checkThresholds(ctx: ExtensionContext, { ignoreHysteresis = false, ignoreCooldown = false } = {}): void {
    clearTimeout(this.timer);
    if (!this.isSessionActive) return;
    this.rearmAfterCompaction(ctx);
    const { enabled, cooldownMs, checkIntervalMs } = this.services.settings.current.alerts;
    const snapshot = enabled ? this.getSnapshot(ctx) : undefined;
    this.updateStatus(ctx, snapshot);
    if (!snapshot) return;

    const { state, fire, dueInMs } = evaluateAlertPolicy(this.state, {
      ...snapshot,
      nowMs: performance.now(),
      cooldownMs: ignoreCooldown ? 0 : cooldownMs,
      ignoreHysteresis,
    });
    if (!this.isSessionOpening) this.state = state;
    if (fire) this.fireAlert(ctx, fire, snapshot.usage);
    const delayMs = Math.min(checkIntervalMs, dueInMs ?? checkIntervalMs, getRemainingMuteMs() || checkIntervalMs);
    this.timer = setTimeout(
      () => this.services.hooks.runGuarded(ctx, "alert check", () => this.checkThresholds(ctx)),
      delayMs,
    ).unref();
  }

  /** Resolves to 0 if the estimate fails. */
  async estimatePrunableTokens(ctx: ExtensionContext): Promise<number> {
    const estimate = (): Promise<number> => this.dependencies.pruning.estimatePrunableTokens(ctx, "yielding");
    return (await this.services.hooks.runGuarded(ctx, "pruning estimate", estimate)) ?? 0;
  }

  /**
   * Only the first cycle of growth and automatic compaction alerts by default. A later crossing alerts if it outlasts
   * the run or, on pi 0.73, where the budget applies only before a prompt, if it persists into the next run.
   */
  private isDeferred(ctx: ExtensionContext, threshold: AlertThreshold): boolean {
    const { host, settings } = this.services;
    const canCompactionFollow =
      this.runPhase === "active" || (this.runPhase === "idle" && host.isLegacy && !threshold.urgent);
    return (
      canCompactionFollow &&
      settings.current.alerts.thresholdTokens === undefined &&
      this.dependencies.compaction.getBudgetTokens(ctx) !== undefined &&
      hasAutomaticallyResolvedAlert(ctx.sessionManager.getBranch())
    );
  }

  /** Reads the branch, because pi 1.x emits no event for a compaction that a `turn_end` handler returns. */
  private rearmAfterCompaction({ sessionManager }: ExtensionContext): void {
    if (hasCompactionAfter(sessionManager, this.checkedLeafId)) this.state = { ...this.state, alerted: undefined };
    this.checkedLeafId = sessionManager.getLeafId();
  }

  private fireAlert(ctx: ExtensionContext, threshold: AlertThreshold, usage: WindowUsage): void {
    const isWarningShown = this.openingWarningTokens === threshold.tokens;
    if (this.isSessionOpening) this.openingWarningTokens = threshold.tokens;
    const createMessage = this.prepareMessage(ctx, threshold, usage);
    if (!this.isSessionOpening) this.dispatcher.enqueueAlert(ctx, createMessage, { isWarningShown });
    else if (!isWarningShown)
      void this.services.hooks.runGuarded(ctx, "alert", async () =>
        this.dispatcher.showWarning(ctx, await createMessage()),
      );
  }

  /** Reads the compaction state at once, because it is valid only during the current event. */
  private prepareMessage(
    ctx: ExtensionContext,
    threshold: AlertThreshold,
    usage: WindowUsage,
  ): () => Promise<AlertMessage<AlertEvent>> {
    const { compaction } = this.dependencies;
    const { host, settings } = this.services;
    const options = {
      isCompactionAutomatic: compaction.getBudgetTokens(ctx) !== undefined,
      compactsBetweenRunsOnly: host.isLegacy,
      compactedTokens: compaction.getPendingCompaction(ctx)?.tokensAfter,
      isDefaultThreshold: settings.current.alerts.thresholdTokens === undefined,
    };
    return async () => {
      const prunableTokens = options.compactedTokens === undefined ? await this.estimatePrunableTokens(ctx) : 0;
      return createThresholdAlert(threshold, usage, { ...options, prunableTokens });
    };
  }

  private updateStatus(ctx: ExtensionContext, snapshot: UsageSnapshot | undefined): void {
    let status: string | undefined;
    if (snapshot && this.services.settings.current.alerts.status) {
      const { usage, reached } = snapshot;
      status = formatStatusLine(usage, { reached, isStuck: this.isStuck, mutedMs: getRemainingMuteMs() });
      if (getRunMode(ctx) === "tui") {
        const { theme } = ctx.ui;
        const color = reached?.urgent || this.isStuck ? "error" : reached && "warning";
        status = color ? theme.fg(color, theme.bold(status)) : theme.fg("dim", status);
      }
    }
    if (status !== this.displayedStatus) ctx.ui.setStatus(STATUS_KEY, status);
    this.displayedStatus = status;
  }
}
