import { dirname } from "node:path";
import { type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import { getRunMode } from "../host/environment.ts";
import type { SettingsStore } from "../runtime/settings-store.ts";
import { getErrorMessage } from "../utils/format.ts";
import {
  ALERT_CHANNELS,
  createCommandJob,
  createPopupJob,
  type DeliveryResults,
  getSkippedChannels,
  resolveConfiguredPath,
} from "./channels.ts";
import type { AlertMessage } from "./messages.ts";
import { spawnAlertWorker, WORKER_TERMINAL_FD } from "./spawn-worker.ts";
import {
  BELL,
  formatNotificationSequence,
  getDesktopUnavailableReason,
  openTerminal,
  type TerminalWriter,
} from "./terminal.ts";
import type { AlertChannel, DeliveryJob, DeliveryResult, PopupJob, SoundJob, TerminalJob } from "./worker/protocol.ts";

export interface DeliveryOptions {
  isMuted: boolean;
  /** Why the alert makes no sound and rings no bell. */
  soundSuppressionReason?: string;
  popupDelayMs: number;
  deliveryFile?: string;
  /** Whether pi must stay alive until `completed` resolves. */
  isAwaited: boolean;
  onConfigError?(message: string): void;
}

/** One alert on its way to the channels outside pi. */
export interface Delivery {
  /** A channel is absent until its result is known. */
  results: DeliveryResults;
  /** Resolves when pi may exit without losing the alert. */
  jobWritten: Promise<void>;
  /** Resolves when every channel has a result; to an error message, if the worker failed. */
  completed: Promise<string | undefined>;
}

const getPendingChannels = (results: DeliveryResults): AlertChannel[] =>
  ALERT_CHANNELS.filter((channel) => !results[channel]);

/** Writes at once if the desktop is known to be unreachable. Otherwise returns the fallback for the worker. */
function notifyTerminal(terminal: TerminalWriter, popup: PopupJob, bell: string): [DeliveryResult, TerminalJob?] {
  const notification = formatNotificationSequence(popup, process.env);
  const reason = getDesktopUnavailableReason(process.env, process.platform);
  if (!reason)
    return [
      { state: "skipped", detail: "used only if the sound or the popup fails" },
      { notification, bell, fd: terminal.fd === undefined ? undefined : WORKER_TERMINAL_FD },
    ];
  try {
    terminal.write(notification + bell);
    return [{ state: "worked", detail: `notification${bell && " and bell"} sent (${reason})` }];
  } catch (error) {
    return [{ state: "failed", detail: `${getErrorMessage(error)}. The terminal is paused or disconnected.` }];
  }
}

function createSoundJob({ current, sources }: SettingsStore, cwd: string): SoundJob {
  const { soundFile, volume } = current.alerts;
  const settingsDirectory = dirname(sources.get("alerts.soundFile")?.path ?? cwd);
  return { file: soundFile && resolveConfiguredPath(soundFile, [settingsDirectory, cwd]), volume };
}

export function startDelivery(
  ctx: ExtensionContext,
  settings: SettingsStore,
  message: AlertMessage,
  { isMuted, soundSuppressionReason, popupDelayMs, deliveryFile, isAwaited, onConfigError }: DeliveryOptions,
): Delivery {
  const { cwd, sessionManager } = ctx;
  const { alerts } = settings.current;
  const source = { cwd, sessionId: sessionManager.getSessionId(), sessionName: sessionManager.getSessionName() };
  const results = getSkippedChannels(alerts, isMuted, soundSuppressionReason);
  const popup = createPopupJob(message, source);
  const job: DeliveryJob = { deliveryFile };
  if (!results.desktop) job.desktop = { ...popup, delayMs: popupDelayMs };
  if (!results.command && alerts.command)
    job.command = createCommandJob(alerts.command, getAgentDir(), message, source);

  using terminal = results.terminal ? undefined : openTerminal(getRunMode(ctx));
  if (terminal) [results.terminal, job.terminal] = notifyTerminal(terminal, popup, soundSuppressionReason ? "" : BELL);
  results.terminal ??= { state: "skipped", detail: "pi has no terminal here" };
  if (getPendingChannels(results).length === 0)
    return { results, jobWritten: Promise.resolve(), completed: Promise.resolve(undefined) };

  const { jobWritten, exited } = spawnAlertWorker(job, {
    sound: results.sound ? undefined : createSoundJob(settings, cwd),
    terminalFd: job.terminal && terminal?.fd,
    isAwaited,
    onMessage(workerMessage) {
      if ("writeToTerminal" in workerMessage) return terminal?.write(workerMessage.writeToTerminal);
      const { channel, result } = workerMessage;
      results[channel] = result;
      if (result.configError) onConfigError?.(result.configError);
    },
  });
  const completed = exited.then((exitDescription) => {
    const unreportedChannels = getPendingChannels(results);
    if (unreportedChannels.length === 0) return undefined;
    const detail = `the alert worker failed: ${exitDescription}. Check that Node 26 or later is on PATH.`;
    for (const channel of unreportedChannels) results[channel] = { state: "failed", detail };
    // A terminal that has a descriptor is closed by now.
    if (job.terminal && job.terminal.fd === undefined) terminal?.write(job.terminal.notification + job.terminal.bell);
    return detail;
  });
  return { results, jobWritten, completed };
}
