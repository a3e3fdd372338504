import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { sumRecordedCost } from "../accounting/recorded-cost.ts";
import type { Services } from "../accounting/register.ts";
import { formatCount, formatDollars, formatDuration, sanitizeLine, truncateText } from "../utils/format.ts";
import { ALERT_CHANNELS, type DeliveryResults } from "./channels.ts";
import type { AlertDispatcher } from "./dispatcher.ts";
import { createTestAlert, formatLimit, formatMute, formatUsage } from "./messages.ts";
import type { UsageMonitor, UsageSnapshot } from "./monitor.ts";
import { getRemainingMuteMs, parseDuration, setMuteDuration } from "./mute.ts";
import { type AlertSettings, evaluateAlertPolicy } from "./policy.ts";
import type { AlertChannel } from "./worker/protocol.ts";

const CHANNEL_LABELS: Record<AlertChannel, string> = {
  sound: "Sound",
  desktop: "Desktop popup",
  terminal: "Terminal",
  command: "Command",
};
const UNMUTE_ARGUMENTS: readonly string[] = ["off", "unmute"];

function formatDeliveryResults(results: DeliveryResults): string[] {
  return ALERT_CHANNELS.flatMap((channel) => {
    const result = results[channel];
    if (!result) return [];
    const { state, detail, configError } = result;
    // The command's `detail` already contains its error.
    const lines = [`${CHANNEL_LABELS[channel]}: ${state}, ${detail}`, (channel === "sound" && configError) || []];
    return lines.flat().map((line) => `  ${sanitizeLine(line)}`);
  });
}

function formatAlertState(
  settings: AlertSettings,
  snapshot: UsageSnapshot,
  { state, isSessionOpening }: UsageMonitor,
): string {
  if (!settings.enabled) return "off (alerts.enabled is false)";
  if (snapshot.reached && isSessionOpening) return "crossed; the sound and the popup follow when a run starts";
  if (snapshot.isDeferred) return "crossed; it alerts only if automatic compaction does not resolve it";
  const nowMs = performance.now();
  const { dueInMs } = evaluateAlertPolicy(state, { ...snapshot, nowMs, cooldownMs: settings.cooldownMs });
  if (dueInMs) return `crossed; the alert follows in ${formatDuration(dueInMs)}, when the cooldown ends`;
  const { alerted, lastAlertAtMs = nowMs } = state;
  if (!alerted) return snapshot.tokens === undefined ? "armed from the model's next response" : "armed";
  const next = snapshot.thresholds.find(({ tokens }) => tokens > alerted.tokens);
  const nextText = next ? `next at ${formatCount(next.tokens)}` : "compaction or a decrease in usage re-arms it";
  return `alerted ${formatDuration(nowMs - lastAlertAtMs)} ago; ${nextText}`;
}

function formatThresholds({ thresholds, usage }: UsageSnapshot): string {
  if (thresholds.length === 0) return "none until the model's context window is known";
  const labels = thresholds.map(({ tokens, urgent }) => `${urgent ? "urgent at " : ""}${formatCount(tokens)}`);
  return `${labels.join(", ")}; ${formatLimit(usage)}`;
}

export async function handleStatusCommand(
  { tracker, settings, notifier }: Services,
  ctx: ExtensionContext,
  monitor: UsageMonitor,
  dispatcher: AlertDispatcher,
): Promise<void> {
  await tracker.syncBranch(ctx);
  monitor.checkThresholds(ctx);
  await dispatcher.flush();
  const { alerts } = settings.current;
  const snapshot = monitor.getSnapshot(ctx);
  const mutedMs = getRemainingMuteMs();
  const lines = [
    `Usage: ${formatUsage(snapshot.usage)}`,
    `Threshold: ${formatThresholds(snapshot)}`,
    `Alert: ${formatAlertState(alerts, snapshot, monitor)}${mutedMs > 0 ? `; ${formatMute(mutedMs)}` : ""}`,
  ];
  if (alerts.costThreshold !== undefined) {
    const cost = formatDollars(sumRecordedCost(ctx.sessionManager.getEntries()));
    lines.push(`Cost: ${cost}; alerts at ${[alerts.costThreshold].flat().map(formatDollars).join(", ")}`);
  }
  const deliveryLines = formatDeliveryResults(dispatcher.latestResults ?? {});
  if (deliveryLines.length > 0) lines.push("Last delivery:", ...deliveryLines);
  notifier.notify(ctx, lines.join("\n"));
}

export async function handleTestCommand(
  { tracker, notifier }: Services,
  ctx: ExtensionContext,
  dispatcher: AlertDispatcher,
): Promise<void> {
  const results = await dispatcher.sendTestAlert(ctx, createTestAlert(tracker.getUsage(ctx)));
  const hasError = Object.values(results).some(({ state, configError }) => state === "failed" || configError);
  notifier.notify(ctx, ["Test alert:", ...formatDeliveryResults(results)].join("\n"), hasError ? "warning" : "info");
}

/** An empty `argument` toggles the mute. */
function parseMuteArgument(argument: string): number {
  if (argument === "") return getRemainingMuteMs() > 0 ? 0 : Number.POSITIVE_INFINITY;
  const durationMs = UNMUTE_ARGUMENTS.includes(argument.toLowerCase()) ? 0 : parseDuration(argument);
  if (durationMs === undefined)
    throw new Error(`"${truncateText(argument, 40)}" is not a duration. Try 90s, 30m, 1h30m or off.`);
  return durationMs;
}

export function handleMuteCommand(
  { notifier }: Services,
  ctx: ExtensionContext,
  monitor: UsageMonitor,
  argument: string,
): void {
  const durationMs = parseMuteArgument(argument);
  setMuteDuration(durationMs);
  monitor.checkThresholds(ctx);
  const mutedText = `Sound, popups and the alert command are ${formatMute(durationMs)}. /context-warn-mute off unmutes them.`;
  notifier.notify(ctx, durationMs > 0 ? mutedText : "Alerts are unmuted.");
}
