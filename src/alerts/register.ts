import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import type { WindowUsage } from "../accounting/window-usage.ts";
import { getRunMode } from "../host/environment.ts";
import type { RunEvent } from "../session/alert-entry.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import { createCostCheck } from "./cost-monitor.ts";
import { AlertDispatcher, loadDelivery } from "./dispatcher.ts";
import { AlertJournal } from "./journal.ts";
import { watchLongRuns } from "./long-runs.ts";
import { createRunAlert, createStuckAlert, type RunAlertOptions } from "./messages.ts";
import { type AlertDependencies, UsageMonitor } from "./monitor.ts";
import { resolveThresholds } from "./policy.ts";
import { StuckRunWatcher } from "./stuck-runs.ts";

const loadCommands = createLazyImport(() => import("./commands.ts"));
const loadRunSummary = createLazyImport(() => import("../accounting/run-summary.ts"));

const RPC_EXIT_TIMEOUT_MS = 1500;
const MUTE_COMPLETIONS: readonly string[] = ["15m", "30m", "1h", "off"];

export interface AlertsApi {
  /** The token counts at which a threshold alert fires. */
  getThresholds(usage: WindowUsage): number[];
}

function registerCommands(services: Services, monitor: UsageMonitor, dispatcher: AlertDispatcher): void {
  services.hooks.registerCommand("context-warn-status", {
    description: "Show context usage, the alert thresholds and how the last alert was delivered",
    handler: async (_args, ctx) => (await loadCommands()).handleStatusCommand(services, ctx, monitor, dispatcher),
  });
  services.hooks.registerCommand("context-warn-alert", {
    description: "Fire a test alert now, and report on each channel",
    handler: async (_args, ctx) => (await loadCommands()).handleTestCommand(services, ctx, dispatcher),
  });
  services.hooks.registerCommand("context-warn-mute", {
    description: "Silence sound, popups and the alert command: [30m | 2h | off]",
    getArgumentCompletions: (prefix) =>
      MUTE_COMPLETIONS.filter((value) => value.startsWith(prefix) && value !== prefix).map((value) => ({
        value,
        label: value,
      })),
    handler: async (args, ctx) => (await loadCommands()).handleMuteCommand(services, ctx, monitor, args),
  });
}

export function registerAlerts(services: Services, dependencies: AlertDependencies): AlertsApi {
  const { pi, hooks, settings, tracker, changes } = services;
  const journal = new AlertJournal(pi);
  const dispatcher = new AlertDispatcher(services, journal);
  const monitor = new UsageMonitor(services, dispatcher, dependencies);
  const stuckWatcher = new StuckRunWatcher(services);
  const checkCost = createCostCheck(services, dispatcher);
  registerCommands(services, monitor, dispatcher);

  async function summarizeRun(ctx: ExtensionContext, startTimeMs: number): Promise<RunAlertOptions["summary"]> {
    const { summarizeRuns, getHeadlineMetrics, formatHeadline } = await loadRunSummary();
    const metrics = getHeadlineMetrics(await summarizeRuns(await tracker.syncBranch(ctx), { sinceMs: startTimeMs }));
    return { metrics, text: formatHeadline(metrics) };
  }

  function enqueueRunAlert(ctx: ExtensionContext, event: RunEvent, runMs: number): void {
    const { enabled, runEvents } = settings.current.alerts;
    if (!enabled || !runEvents) return;
    const { usage, reached } = monitor.getSnapshot(ctx);
    const suggestsCompaction = reached !== undefined && dependencies.compaction.getBudgetTokens(ctx) === undefined;
    const startTimeMs = Date.now() - runMs;
    dispatcher.enqueueAlert(ctx, async () => {
      const hasEnded = event === "finished" || event === "failed";
      const summary = hasEnded
        ? await hooks.runGuarded(ctx, "run summary", () => summarizeRun(ctx, startTimeMs))
        : undefined;
      return createRunAlert(event, usage, { runMs, summary, suggestsCompaction });
    });
  }

  let isPreloaded = false;
  /** Loading a module blocks pi, which is imperceptible while it waits for the model, but not during an alert. */
  function preloadOnce(ctx: ExtensionContext): void {
    if (isPreloaded || !settings.current.alerts.enabled) return;
    isPreloaded = true;
    void hooks.runGuarded(ctx, "loading alerts", () =>
      Promise.all([loadDelivery(), monitor.estimatePrunableTokens(ctx), loadRunSummary()]),
    );
  }

  function resetStuckState(): void {
    stuckWatcher.reset();
    monitor.isStuck = false;
  }

  hooks.on("session_start", ({ reason }, ctx) => monitor.start(ctx, reason));
  hooks.on("model_select", (_event, ctx) => monitor.checkThresholds(ctx));
  hooks.on("session_compact", (_event, ctx) => monitor.checkThresholds(ctx));
  changes.subscribe((ctx) => monitor.checkThresholds(ctx, { ignoreHysteresis: true }));

  hooks.on("message_start", ({ message }) => void (message.role === "user" && resetStuckState()));
  // Follows a compaction that was committed after `turn_end`, for which pi emits no event.
  hooks.on("turn_start", (_event, ctx) => {
    dispatcher.releaseWarnings(ctx);
    monitor.checkThresholds(ctx);
  });
  hooks.on("turn_end", async (event, ctx) => {
    const isCompactionPending = dependencies.compaction.getPendingCompaction(ctx) !== undefined;
    if (isCompactionPending) dispatcher.deferWarnings();
    // After the compaction, a crossing that waits for the cooldown would no longer exist.
    monitor.checkThresholds(ctx, { ignoreCooldown: isCompactionPending });
    checkCost(ctx);
    // Awaited, so that an alert precedes the compaction that it announces.
    await dispatcher.flush();
    journal.storeDeliveries(ctx);

    const loop = await stuckWatcher.observeTurn(ctx, event);
    monitor.isStuck = stuckWatcher.isStuck;
    if (loop) dispatcher.enqueueAlert(ctx, () => createStuckAlert(loop, tracker.getUsage(ctx)));
    await dispatcher.flush();
  });

  watchLongRuns(services, {
    onRunStart(ctx) {
      journal.handleRunStart(ctx);
      monitor.handleRunStart(ctx);
      preloadOnce(ctx);
    },
    onRunEnd(ctx) {
      resetStuckState();
      dispatcher.releaseWarnings(ctx);
      monitor.handleRunEnd(ctx);
      checkCost(ctx);
    },
    onRunEvent: enqueueRunAlert,
  });

  // Registered after `watchLongRuns`, so that they also wait for the alerts of the run's end.
  hooks.on("agent_settled", async () => void (await dispatcher.flush()));
  hooks.on("session_shutdown", async ({ reason }, ctx) => {
    monitor.stop(ctx, reason);
    await dispatcher.flush();
    // An RPC client often removes pi's directories once it has exited, which fails while a worker still writes there.
    if (reason === "quit" && getRunMode(ctx) === "rpc") await dispatcher.waitForWorkers(RPC_EXIT_TIMEOUT_MS);
    journal.storeDeliveries(ctx);
  });

  return {
    getThresholds: (usage) =>
      resolveThresholds(settings.current.alerts, usage).flatMap(({ tokens, urgent }) => (urgent ? [] : tokens)),
  };
}
