import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { findExecutable } from "../utils/paths.ts";
import type { DeliveryJob, SoundJob, WorkerMessage } from "./worker/protocol.ts";

/** The descriptor through which the worker inherits the terminal. Descriptor 3 is its pipe from the player. */
export const WORKER_TERMINAL_FD = 4;

const WORKER_DIRECTORY = join(import.meta.dirname, "worker");
const WORKER_SCRIPT = join(WORKER_DIRECTORY, "main.mjs");
const PLAYER_SCRIPT = join(import.meta.dirname, "../../native-audio/play.mjs");
/** A module that NODE_OPTIONS preloads can write to the worker's stdout too. */
const WORKER_MESSAGE_PATTERN = /^\{"(channel|writeToTerminal)":.*\}$/s;

/** In pi's standalone binary, `execPath` is pi itself, which runs a script only if BUN_BE_BUN is set. */
export function resolveScriptRuntime(
  execPath: string,
  piEnv: NodeJS.ProcessEnv,
): { program: string; env: NodeJS.ProcessEnv } {
  // Reading extra certificates delays Node's start-up by tens of milliseconds, and the worker needs none.
  const env = { ...piEnv, NODE_EXTRA_CA_CERTS: undefined };
  if (/^(node|bun)/i.test(basename(execPath))) return { program: execPath, env };
  const nodePath = findExecutable(process.platform === "win32" ? "node.exe" : "node", piEnv.PATH ?? "");
  return nodePath ? { program: nodePath, env } : { program: execPath, env: { ...env, BUN_BE_BUN: "1" } };
}

export interface WorkerOptions {
  sound: SoundJob | undefined;
  terminalFd: number | undefined;
  /** Whether the worker keeps pi's event loop alive. */
  isAwaited: boolean;
  onMessage(message: WorkerMessage): void;
}

export interface WorkerHandle {
  /** Resolves when the job is written, after which pi may exit. */
  jobWritten: Promise<void>;
  /** Resolves after the worker's last message, to a description of the exit. */
  exited: Promise<string>;
}

/** Starts an alert worker. This spawn is the only blocking operation of a delivery in pi's process. */
export function spawnAlertWorker(
  job: DeliveryJob,
  { sound, terminalFd, isAwaited, onMessage }: WorkerOptions,
): WorkerHandle {
  const { program, env } = resolveScriptRuntime(process.execPath, process.env);
  const supervisor = { script: WORKER_SCRIPT, extraFds: terminalFd === undefined ? [] : [WORKER_TERMINAL_FD] };
  const child = spawn(program, sound ? [PLAYER_SCRIPT, JSON.stringify({ ...sound, supervisor })] : [WORKER_SCRIPT], {
    // Not the project: Bun would load its .env and bunfig.toml, and Windows would search it for programs.
    cwd: WORKER_DIRECTORY,
    env,
    detached: true,
    windowsHide: true,
    stdio: ["pipe", "pipe", "ignore", "ignore", terminalFd ?? "ignore"],
  });
  const exited = once(child, "close").then(
    ([code, signal]) => `${program} exited with ${signal ?? `code ${code}`}`,
    (error: Error) => error.message,
  );
  const [stdin, stdout] = [child.stdin, child.stdout as Socket | null];
  // A spawn that fails with EMFILE creates no streams.
  if (!stdin || !stdout) return { jobWritten: Promise.resolve(), exited };
  stdin.on("error", () => {});

  createInterface({ input: stdout })
    .on("error", () => {})
    .on("line", (line) => WORKER_MESSAGE_PATTERN.test(line) && onMessage(JSON.parse(line)));
  if (!isAwaited) for (const handle of [child, stdout]) handle.unref?.();
  return { jobWritten: new Promise((resolve) => stdin.end(JSON.stringify(job), resolve)), exited };
}
