import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runSubprocess } from "./subprocess.mjs";

const NOTIFIER_SCRIPT = join(import.meta.dirname, "./notifier.mjs");
/** node-notifier cannot be cancelled, and waits 75 s for a frozen daemon. */
const TIMEOUT_MS = 8000;

/**
 * @param {string} failure
 * @returns {string}
 */
function getRemedy(failure) {
  if (process.platform === "darwin") return "Allow terminal-notifier in System Settings, under Notifications.";
  if (process.platform === "win32" || process.env.WSL_DISTRO_NAME) return "Turn on notifications in Windows Settings.";
  return failure.includes("not found: notify-send")
    ? "Install notify-send (libnotify-bin or libnotify)."
    : "Check that a notification daemon runs on this session's D-Bus: try `notify-send test`.";
}

/**
 * @param {import("./protocol.ts").PopupJob} job
 * @returns {Promise<import("./protocol.ts").DeliveryResult>}
 */
export async function showPopup(job) {
  await sleep(job.delayMs);
  const { failure } = await runSubprocess([process.execPath, NOTIFIER_SCRIPT], {
    input: JSON.stringify(job),
    timeoutMs: TIMEOUT_MS,
  });
  return failure
    ? { state: "failed", detail: `${failure}. ${getRemedy(failure)}` }
    : { state: "worked", detail: "sent through node-notifier" };
}
