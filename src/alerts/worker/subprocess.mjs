import { spawn } from "node:child_process";

/** @typedef {{ timeoutMs: number, input?: string | Buffer, cwd?: string, env?: NodeJS.ProcessEnv }} SubprocessOptions */
/** @typedef {{ failure?: string, isMissing: boolean }} SubprocessResult */

const MAX_STDERR_CHARS = 2000;
const MAX_FAILURE_CHARS = 200;
/** How long to wait for stderr after the exit. A background process of the program can keep it open indefinitely. */
const DRAIN_TIMEOUT_MS = 250;
const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** @type {(timeoutMs: number) => string} */
export const formatTimeout = (timeoutMs) => `timed out after ${Math.round(timeoutMs / 1000)} s`;

/** @param {number} leaderPid A process that was spawned with `detached`. */
export function killProcessGroup(leaderPid) {
  try {
    process.kill(HAS_PROCESS_GROUPS ? -leaderPid : leaderPid, "SIGKILL");
  } catch {
    // The process has already exited.
  }
}

/** @type {(code: number | null, signal: string | null, stderr: string) => string} */
function formatExitFailure(code, signal, stderr) {
  if (signal) return `terminated by ${signal}`;
  return stderr.trim().split("\n").at(-1)?.trim().slice(0, MAX_FAILURE_CHARS) || `exit code ${code}`;
}

/**
 * Runs a program without a shell. After `timeoutMs`, its process group is killed. Never rejects.
 * @param {string[]} argv
 * @param {SubprocessOptions} options
 * @returns {Promise<SubprocessResult>}
 */
export function runSubprocess([program = "", ...args], { timeoutMs, input, cwd, env }) {
  return new Promise((resolve) => {
    let stderr = "";
    /** @type {NodeJS.Timeout | undefined} */
    let timer;

    /** @type {(failure?: string, isMissing?: boolean) => void} */
    const finish = (failure, isMissing = false) => {
      clearTimeout(timer);
      resolve({ failure, isMissing });
    };
    /** @type {(error: NodeJS.ErrnoException) => void} */
    const handleSpawnError = ({ code, message }) =>
      code === "ENOENT" ? finish("not found", true) : finish(code === "EACCES" ? "not executable" : message);

    try {
      const child = spawn(program, args, {
        cwd,
        env,
        detached: HAS_PROCESS_GROUPS,
        windowsHide: true,
        stdio: ["pipe", "ignore", "pipe"],
      });
      timer = setTimeout(() => {
        if (child.pid) killProcessGroup(child.pid);
        finish(formatTimeout(timeoutMs));
      }, timeoutMs);
      child.on("error", handleSpawnError);
      child.stdin.on("error", () => {}).end(input);
      child.stderr.on("data", (text) => (stderr = (stderr + text).slice(-MAX_STDERR_CHARS)));
      child.on("exit", (code, signal) => {
        const finishWithExitStatus = () => finish(code === 0 ? undefined : formatExitFailure(code, signal, stderr));
        clearTimeout(timer);
        timer = setTimeout(finishWithExitStatus, DRAIN_TIMEOUT_MS);
        child.on("close", finishWithExitStatus);
      });
    } catch (error) {
      handleSpawnError(/** @type {Error} */ (error));
    }
  });
}
