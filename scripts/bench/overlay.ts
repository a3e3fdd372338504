import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "../../test/harness/hosts.ts";
import { createTestEnvironment } from "../../test/harness/test-environment.ts";
import { waitUntil } from "../../test/harness/wait.ts";
import { computeMedian, createDurationMetric, createMetric, loadWorkload, type Metric } from "./metrics.ts";

const FRAME_END = "\x1b[?2026l";
const BASELINE_NAME = "pi's own keystroke";
const OPEN_TARGETS: Readonly<Record<string, string>> = {
  "first open": "≤ 3",
  "open after a new message": "≤ 3",
  reopen: "≤ 2",
};
const KEY_TARGET = "≤ 1.3";
const ROUND_COUNT = 4;

const wrapAsPaste = (text: string): string => `\x1b[200~${text}\x1b[201~`;

/** The time from a key to the end of its frame, in a 200×50 terminal and a session of ten full windows. */
export async function benchOverlay(host: Host, sessionFile: string | undefined): Promise<Metric[]> {
  const environment = await createTestEnvironment(host, {
    session: loadWorkload(sessionFile, 10),
    contextWindow: 2_000_000,
    extensionSettings: { alerts: { thresholdTokens: "99%", urgent: false }, compaction: { enabled: false } },
  });
  // `script` provides the terminal, because tmux would add its own rendering to every sample.
  const command = `stty cols 200 rows 50; exec ${environment.command.map((argument) => `'${argument}'`).join(" ")}`;
  const pi = spawn("script", ["-qfec", command, "/dev/null"], {
    cwd: environment.cwd,
    env: { ...environment.env, TERM: "xterm-256color" },
  });
  let expectedText = "(auto)";
  let output = "";
  let frameTimeMs = 0;
  let outputTimeMs = 0;
  pi.stdout.on("data", (data: Buffer) => {
    outputTimeMs = performance.now();
    output = (output.includes(expectedText) ? output : output.slice(-200)) + data.toString("latin1");
    const textIndex = output.indexOf(expectedText);
    if (!frameTimeMs && textIndex >= 0 && output.includes(FRAME_END, textIndex)) frameTimeMs = outputTimeMs;
  });
  const waitForIdle = (idleMs: number): Promise<unknown> =>
    waitUntil(
      () => frameTimeMs && performance.now() - outputTimeMs > idleMs,
      () => `a frame with "${expectedText}"`,
      { timeoutMs: 120_000, intervalMs: 20 },
    );
  const samplesByName = new Map<string, number[]>();
  /** Records each key's time under `metricName`, if that is given. */
  async function pressKeys(keys: Iterable<string>, metricName?: string, frameText = ""): Promise<void> {
    for (const key of keys) {
      [expectedText, output, frameTimeMs] = [frameText, "", 0];
      const startTimeMs = performance.now();
      pi.stdin.write(key);
      await waitForIdle(300);
      if (metricName) samplesByName.getOrInsert(metricName, []).push(frameTimeMs - startTimeMs);
    }
  }
  async function openOverlay(metricName: string): Promise<void> {
    await pressKeys([wrapAsPaste("/context")]);
    await pressKeys("\r", metricName, "Stats");
  }
  try {
    await waitForIdle(1500);
    await sleep(1000);
    await pressKeys("abcdefghi", BASELINE_NAME);
    await pressKeys("\x15");
    for (let round = 0; round < ROUND_COUNT; round++) {
      await openOverlay(round === 0 ? "first open" : "reopen");
      await pressKeys("234", "text tab");
      await pressKeys("jjjj", "scroll");
      await pressKeys("/");
      await pressKeys("error", "search key");
      await pressKeys("\r");
      await pressKeys("796", "Timeline, Saved or Top");
      await pressKeys("bbb", "next grouping");
      await pressKeys("q");
    }
    for (let round = 0; round < ROUND_COUNT; round++) {
      await pressKeys([wrapAsPaste("!true"), "\r"]);
      await openOverlay("open after a new message");
      await pressKeys("q");
    }
  } finally {
    await Promise.all([once(pi, "exit"), pi.kill()]);
    environment.remove();
  }
  const baselineMs = computeMedian(samplesByName.get(BASELINE_NAME) ?? []);
  return [...samplesByName].map(([name, samples]) =>
    name === BASELINE_NAME
      ? createDurationMetric(name, baselineMs)
      : createMetric(name, computeMedian(samples) / baselineMs, "× that", OPEN_TARGETS[name] ?? KEY_TARGET),
  );
}
