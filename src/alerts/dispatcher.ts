import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import { type AlertEvent, getDeliveryFilePath } from "../session/alert-entry.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import type { DeliveryResults } from "./channels.ts";
import { type AlertJournal, getChannelStates } from "./journal.ts";
import { type AlertMessage, formatAlertText } from "./messages.ts";
import { getRemainingMuteMs } from "./mute.ts";
import { tryAcquireSoundLease } from "./sound-throttle.ts";
import type { AlertChannel } from "./worker/protocol.ts";

export const loadDelivery = createLazyImport(() => import("./delivery.ts"));

/** After one pi's sound, the others are silent for `alerts.cooldownMs`, clamped to this range. */
const SOUND_LEASE_MS = { min: 2000, max: 10_000 };
/** Applies while the previous popup is in transit, as when a run ends in the turn that crosses a threshold. */
const POPUP_DELAY_MS = 500;
/** These have a sound and a warning in pi. The other events only report on a run. */
const WARNING_EVENTS: ReadonlySet<AlertEvent> = new Set(["threshold", "urgent", "stuck", "cost"]);

/** Delivers alerts in order, and records them in the session. */
export class AlertDispatcher {
  /** The results of the latest alert. A channel is added when it reports. */
  latestResults: DeliveryResults | undefined;
  private readonly services: Services;
  private readonly journal: AlertJournal;
  private queue: Promise<unknown> = Promise.resolve();
  private deliveries: Promise<unknown> = Promise.resolve();
  private deferredWarnings: string[] | undefined;

  constructor(services: Services, journal: AlertJournal) {
    this.services = services;
    this.journal = journal;
  }

  /** `isWarningShown` omits the warning in pi, because the caller has shown it. */
  enqueueAlert(
    ctx: ExtensionContext,
    createMessage: () => AlertMessage<AlertEvent> | Promise<AlertMessage<AlertEvent>>,
    { isWarningShown = false } = {},
  ): void {
    const dispatch = async (): Promise<void> => this.dispatchAlert(ctx, await createMessage(), isWarningShown);
    this.queue = this.queue.then(() => this.services.hooks.runGuarded(ctx, "alert", dispatch));
  }

  /** Resolves when every enqueued alert would still be delivered if pi exited. */
  flush(): Promise<unknown> {
    return this.queue;
  }

  /** Resolves when every alert worker has exited, or after `timeoutMs`. */
  async waitForWorkers(timeoutMs: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers();
    const timer = setTimeout(resolve, timeoutMs);
    await Promise.race([this.deliveries, promise]);
    clearTimeout(timer);
  }

  /** Holds warnings until `releaseWarnings`, because pi clears the transcript when it commits a compaction. */
  deferWarnings(): void {
    this.deferredWarnings ??= [];
  }

  releaseWarnings(ctx: ExtensionContext): void {
    for (const warning of this.deferredWarnings ?? []) this.services.notifier.notify(ctx, warning, "warning");
    this.deferredWarnings = undefined;
  }

  showWarning(ctx: ExtensionContext, message: AlertMessage): void {
    if (!this.services.settings.current.alerts.warning) return;
    if (this.deferredWarnings) this.deferredWarnings.push(formatAlertText(message));
    else this.services.notifier.notify(ctx, formatAlertText(message), "warning");
  }

  /** Waits for every channel, and records nothing. The caller reports the results, including errors. */
  async sendTestAlert(ctx: ExtensionContext, message: AlertMessage): Promise<DeliveryResults> {
    const { startDelivery } = await loadDelivery();
    const { results, completed } = startDelivery(ctx, this.services.settings, message, {
      isMuted: getRemainingMuteMs() > 0,
      popupDelayMs: this.getPopupDelayMs(),
      isAwaited: true,
    });
    this.latestResults = results;
    await completed;
    return results;
  }

  private async dispatchAlert(
    ctx: ExtensionContext,
    message: AlertMessage<AlertEvent>,
    isWarningShown: boolean,
  ): Promise<void> {
    const { settings, notifier, hooks } = this.services;
    const { event, reason, metrics } = message;
    if (WARNING_EVENTS.has(event) && !isWarningShown) this.showWarning(ctx, message);
    const { startDelivery } = await loadDelivery();
    // The spawn blocks for several milliseconds, so it runs in an event loop iteration of its own.
    await yieldToEventLoop();
    const [id, isMuted] = [crypto.randomUUID(), getRemainingMuteMs() > 0];
    // Without a session file or a UI, nothing could read the results later.
    const isReadable = ctx.hasUI || ctx.sessionManager.getSessionFile() !== undefined;
    const { results, jobWritten, completed } = startDelivery(ctx, settings, message, {
      isMuted,
      soundSuppressionReason: isMuted ? undefined : this.acquireSound(ctx, event),
      popupDelayMs: this.getPopupDelayMs(),
      deliveryFile: isReadable ? getDeliveryFilePath(getAgentDir(), id) : undefined,
      isAwaited: false,
      onConfigError: (error) => notifier.warnOnce(ctx, error),
    });
    this.latestResults = results;

    const hasWarning = WARNING_EVENTS.has(event) && settings.current.alerts.warning;
    await hooks.runGuarded(ctx, "recording an alert", () =>
      this.journal.recordAlert({
        id,
        time: new Date().toISOString(),
        event,
        reason,
        thresholdDollars: metrics?.thresholdDollars,
        muted: isMuted,
        delivery: { ...(hasWarning && { warning: "worked" }), ...getChannelStates(results) },
      }),
    );
    this.deliveries = Promise.allSettled([this.deliveries, completed]).then(() => {});
    void hooks.runGuarded(ctx, "recording an alert", async () => {
      const workerError = await completed;
      if (workerError === undefined) return;
      notifier.warnOnce(ctx, workerError);
      this.journal.recordWorkerFailure(id, getChannelStates(results));
    });
    await jobWritten;
  }

  private isPending(channel: AlertChannel): boolean {
    return this.latestResults !== undefined && !this.latestResults[channel];
  }

  private getPopupDelayMs(): number {
    return this.isPending("desktop") ? POPUP_DELAY_MS : 0;
  }

  /** Acquires the sound lease, which silences other pi processes. Returns the reason if `event` must be silent. */
  private acquireSound(ctx: ExtensionContext, event: AlertEvent): string | undefined {
    const { runSound, cooldownMs, sound, terminal } = this.services.settings.current.alerts;
    if (!sound && !terminal) return undefined;
    if (!WARNING_EVENTS.has(event) && !runSound) return "run events are silent: see alerts.runSound";
    if (event !== "threshold" && event !== "urgent" && this.isPending("sound"))
      return "the previous alert's sound is still playing";
    // Sub-agents can share a process, but they have no UI.
    const owner = `${process.pid} ${ctx.hasUI ? "" : ctx.sessionManager.getSessionId()}`;
    const leaseMs = Math.min(Math.max(cooldownMs, SOUND_LEASE_MS.min), SOUND_LEASE_MS.max);
    const isAcquired = tryAcquireSoundLease(join(getAgentDir(), "context-keeper", "last-sound"), owner, leaseMs);
    return isAcquired ? undefined : "another pi has just played its sound";
  }
}
