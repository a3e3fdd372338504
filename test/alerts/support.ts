import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { WindowUsage } from "../../src/accounting/window-usage.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { createTestDirectory } from "../harness/suites.ts";
import type { TestEnvironment, TestEnvironmentOptions } from "../harness/test-environment.ts";
import { waitUntil } from "../harness/wait.ts";

export const TONE_FILE = join(REPOSITORY_ROOT, "assets/alert.wav");
export const TONE_PCM = readFileSync(TONE_FILE).subarray(44);
export const TONE_HZ = [580, 580, 880];
export const getSoundFixturePath = (name: string) => join(REPOSITORY_ROOT, "test/fixtures/sounds", name);

/** A reply after which the context contains exactly `tokens`. */
export const createReplyWithUsage = (tokens: number) => ({ promptTokens: tokens - 5, outputTokens: 5 });

/** Usage as a provider reports it, with pi's default compaction reserve. */
export const createUsage = (tokens: number, contextWindow = 200_000, isCompactionEnabled = true): WindowUsage => ({
  tokens,
  basis: "provider",
  exact: true,
  contextWindow,
  compactAbove: isCompactionEnabled ? contextWindow - 16_384 : undefined,
});

/** Environment variables that run `source` at the start of every Node process. */
export const createPreloadEnv = (source: string) => ({
  NODE_OPTIONS: `--require ${join(createTestDirectory({ "preload.cjs": source }), "preload.cjs")}`,
});

const SPEAKER_FAULTS = {
  unbuilt: 'throw new Error("Could not locate the bindings file")',
  aborts: 'process.kill(process.pid, "SIGABRT")',
  hangs: "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)",
};

/** Environment variables under which loading `speaker` fails although the sound device works. */
export function createSpeakerFailureEnv(fault: keyof typeof SPEAKER_FAULTS) {
  const hook = `const Module = require("node:module"), load = Module._load;
Module._load = (name, ...rest) => { if (name === "speaker") { ${SPEAKER_FAULTS[fault]} } return load(name, ...rest); };`;
  return createPreloadEnv(hook);
}

/** Options under which each alert is logged through `alerts.command`, with no cooldown, sound or popup. */
export const withAlertLog = (alerts: object = {}, options: TestEnvironmentOptions = {}): TestEnvironmentOptions => ({
  ...options,
  extensionSettings: {
    ...options.extensionSettings,
    alerts: { command: "./log", sound: false, desktop: false, terminal: false, cooldownMs: 0, ...alerts },
  },
  files: { "agent/log": '#!/bin/sh\ncat >> "$HOME/alerts.jsonl"\n', ...options.files },
});

/** Resolves to the logged alerts once there are `count`. */
export function waitForAlerts({ root }: TestEnvironment, count: number) {
  const file = join(root, "alerts.jsonl");
  const readLines = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : []);
  return waitUntil(
    () => readLines().length >= count && readLines().map((line) => JSON.parse(line)),
    () => `${count} alerts, received ${readLines().join("\n")}`,
  ) as Promise<Record<string, unknown>[]>;
}

/** False for a zombie process too. */
export function isProcessRunning(pid: number) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export const createShellCall = (command: string) => ({ name: "bash", args: { command } });

/** Requires the `session` option. */
export const readSessionEntries = ({ sessionFile }: TestEnvironment) =>
  readFileSync(sessionFile, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
