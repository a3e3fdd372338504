// Shows the popup that stdin describes as JSON. It is a separate process, so that a timeout can terminate it.
import childProcess from "node:child_process";
import { json } from "node:stream/consumers";
import notifier, { Notification, NotificationCenter, NotifySend } from "node-notifier";
import { createPopupOptions } from "./popup-options.mjs";

/** @import { ExecFileException } from "node:child_process" */

/** SnoreToast exits only when its toast closes, so this long without an error counts as success. */
const TOAST_ERROR_TIMEOUT_MS = 3000;
/** SnoreToast's exit codes 1 to 5 say how a toast was closed: hidden, dismissed, timed out, clicked or answered. */
const MAX_TOAST_CLOSED_CODE = 5;

const job = /** @type {import("./protocol.ts").PopupJob} */ (await json(process.stdin));
const system = Notification === NotifySend ? "freedesktop" : Notification === NotificationCenter ? "mac" : "windows";

/** @type {(error: ExecFileException) => string} The message starts with the command line, which has the popup's text. */
const getStderr = ({ message, cmd }) => message.replace(`Command failed: ${cmd}`, "").trim();

/** @type {(error: ExecFileException) => boolean} If WSL cannot run an .exe, it uses the same codes, with a message. */
const isToastClosed = (error) =>
  typeof error.code === "number" && error.code > 0 && error.code <= MAX_TOAST_CLOSED_CODE && !getStderr(error);

/** @param {unknown} error On success, node-notifier passes the program's stderr as a string. */
function exitWithResult(error) {
  if (!(error instanceof Error)) process.exit(0);
  const execError = /** @type {ExecFileException} */ (error);
  const cause = getStderr(execError) || `the notifier exited with ${execError.signal ?? `code ${execError.code}`}`;
  process.stderr.write(`${cause.replace(/\.$/, "")}\n`, () => process.exit(1));
}

if (system === "windows") {
  // node-notifier discards every SnoreToast error except exit code -1, which arrives as 255 or 4294967295 instead.
  const { execFile } = childProcess;
  /** @type {(file: string, args: string[], callback: (...results: unknown[]) => void) => unknown} */
  const execToast = (file, args, callback) =>
    execFile(file, args, (error, ...outputs) =>
      error && !isToastClosed(error) ? exitWithResult(error) : callback(error, ...outputs),
    );
  Object.assign(childProcess, { execFile: execToast });
  setTimeout(exitWithResult, TOAST_ERROR_TIMEOUT_MS);
}
notifier.notify(createPopupOptions(job, system), exitWithResult);
