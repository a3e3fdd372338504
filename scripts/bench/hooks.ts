import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Host, REPOSITORY_ROOT } from "../../test/harness/hosts.ts";
import { type RpcClient, startRpc } from "../../test/harness/rpc.ts";
import { computeMedian, createDurationMetric, createMetric, loadWorkload, type Metric } from "./metrics.ts";

/** Passes the extension a `pi` that times each handler. /probe reports memory, and the durations since its last call. */
const createProbeSource = (
  hasExtension: boolean,
): string => `${hasExtension ? `import activateExtension from ${JSON.stringify(join(REPOSITORY_ROOT, "src/index.ts"))};` : "const activateExtension = () => {};"}
export default async function (pi) {
  let durationsMs = {};
  const measureHandler = (name, handler) => async (...args) => {
    const start = performance.now();
    try { return await handler(...args); } finally { durationsMs[name] = (durationsMs[name] ?? 0) + performance.now() - start; }
  };
  await activateExtension({
    ...pi,
    on: (event, handler) => pi.on(event, measureHandler(event, handler)),
    registerCommand: (name, command) => pi.registerCommand(name, { ...command, handler: measureHandler("command", command.handler) }),
  });
  pi.registerCommand("probe", { handler: async (args, ctx) => {
    if (args) gc(), await new Promise((resolve) => setTimeout(resolve, 100)), gc();
    const { heapUsed, external } = process.memoryUsage();
    ctx.ui.notify(JSON.stringify({ durationsMs, bytes: heapUsed + external }));
    durationsMs = {};
  } });
}`;

const PROMPT_COUNT = 11;
const COMMANDS = [
  "/context",
  "/context-export a.json",
  "/context-export a.md",
  "/context-warn-status",
  "/context-settings alerts.volume 0.5",
];

const readProbe = async (
  pi: RpcClient,
  argument = "",
): Promise<{ durationsMs: Record<string, number>; bytes: number }> =>
  JSON.parse(await pi.runCommand(`/probe ${argument}`));

/** The median time per turn in all hooks, and in the `context` hook, over prompts that each call a tool. */
async function measureTurns(pi: RpcClient): Promise<{ totalMs: number; contextMs: number }> {
  const samples: Record<string, number>[] = [];
  for (let index = 0; index < PROMPT_COUNT; index++) {
    await readProbe(pi);
    await pi.callTool("bash", { command: "echo hello" });
    samples.push((await readProbe(pi)).durationsMs);
    pi.model.requests.length = 0;
  }
  // A prompt with one tool call is two turns.
  const computePerTurnMs = (getDurationMs: (sample: Record<string, number>) => number): number =>
    computeMedian(samples.map(getDurationMs)) / 2;
  return {
    totalMs: computePerTurnMs((sample) => Object.values(sample).reduce((sum, ms) => sum + ms, 0)),
    contextMs: computePerTurnMs((sample) => sample.context ?? 0),
  };
}

async function measureSession(host: Host, sessionFile: string | undefined, windowCount: number): Promise<Metric[]> {
  const startPi = (hasExtension: boolean): Promise<RpcClient> =>
    startRpc(host, {
      session: loadWorkload(sessionFile, windowCount),
      contextWindow: 400_000 * windowCount,
      // A compaction would shrink the context that is being measured.
      extensionSettings: { alerts: { thresholdTokens: "90%" }, compaction: { enabled: false } },
      files: { "probe.ts": createProbeSource(hasExtension) },
      extensions: ["probe.ts"],
      env: { NODE_OPTIONS: "--expose-gc" },
    });
  const baselinePi = await startPi(false);
  const baselineProbe = await baselinePi
    .prompt("one")
    .then(() => measureTurns(baselinePi))
    .then(() => readProbe(baselinePi, "collect"))
    .finally(baselinePi.stop);
  const pi = await startPi(true);
  const measureCommand = async (command: string): Promise<Metric> => {
    await readProbe(pi);
    await pi.runCommand(command);
    return createDurationMetric(command, (await readProbe(pi)).durationsMs.command ?? Number.NaN);
  };
  try {
    await sleep(1000);
    const metrics = [createDurationMetric("hooks of a turn", (await measureTurns(pi)).totalMs, "≤ 2")];
    for (const command of COMMANDS) metrics.push(await measureCommand(command));
    const [addedMb, fileMb] = [
      ((await readProbe(pi, "collect")).bytes - baselineProbe.bytes) / 1e6,
      statSync(pi.sessionFile).size / 1e6,
    ];
    metrics.push(
      createMetric("added memory", addedMb, "MB", `≤ ${(fileMb + 10).toFixed(1)}`),
      await measureCommand("/context-prune --yes"),
    );
    metrics.push(
      createDurationMetric("applying the stubs to a request", (await measureTurns(pi)).contextMs, "≤ 5"),
      await measureCommand("/context-restore --all"),
    );
    return metrics.map((metric) => ({ ...metric, name: `${windowCount}× window: ${metric.name}` }));
  } finally {
    await pi.stop();
  }
}

/** The extension's time in each turn and command, on one full window and on ten. */
export const benchHooks = async (host: Host, sessionFile: string | undefined): Promise<Metric[]> => [
  ...(await measureSession(host, sessionFile, 1)),
  ...(await measureSession(host, sessionFile, 10)),
];
