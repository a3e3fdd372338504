import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type PulseServer, startPulse } from "../../test/harness/audio.ts";
import { startDesktop } from "../../test/harness/desktop.ts";
import { HOSTS, type Host, REPOSITORY_ROOT } from "../../test/harness/hosts.ts";
import { runToExit, startRpc } from "../../test/harness/rpc.ts";
import { createTestEnvironment, type TestEnvironmentOptions } from "../../test/harness/test-environment.ts";
import { computeMedian, createDurationMetric, createMetric, loadWorkload, type Metric } from "./metrics.ts";

const ROUND_COUNT = 7;
/** Long enough for the tone to end and its subprocesses to exit. */
const ALERT_DURATION_MS = 1800;
/** Long enough for pi to finish a turn. */
const TURN_DURATION_MS = 500;
const [LOW_USAGE_REPLY, HIGH_USAGE_REPLY] = [{ promptTokens: 1000 }, { promptTokens: 120_000 }];

/** Loaded before the extension. It measures the longest gap between timer ticks from a turn's end until /stall. */
const STALL_PROBE = `export default function (pi) {
  let timer, maxGapMs;
  pi.on("turn_end", () => {
    let lastTickMs = performance.now();
    maxGapMs = 0;
    clearInterval(timer);
    timer = setInterval(() => {
      maxGapMs = Math.max(maxGapMs, performance.now() - lastTickMs);
      lastTickMs = performance.now();
    }, 1);
  });
  pi.registerCommand("stall", { handler: async (_args, ctx) => (clearInterval(timer), ctx.ui.notify(String(maxGapMs))) });
}`;

/** The unit that makes a latency comparable between machines and loads. */
function measureNodeStartupMs(): number {
  const startMs = performance.now();
  spawnSync(process.execPath, ["-e", "0"], { env: {} });
  return performance.now() - startMs;
}

/** Real crossings, timed from the model's answer, so the figures include pi's own handling of that turn. */
async function measureCrossings(
  host: Host,
  pulse: PulseServer,
  env: Record<string, string>,
  session?: TestEnvironmentOptions["session"],
): Promise<Metric[]> {
  const label = `${host.name} host${session ? ", ten windows" : ""}`;
  const pi = await startRpc(host, {
    env,
    session,
    contextWindow: 2_000_000,
    // A compaction of the long session would make it a short one.
    extensionSettings: { alerts: { cooldownMs: 0, thresholdTokens: 100_000 }, compaction: { enabled: !session } },
    files: { "probe.ts": STALL_PROBE },
    extensions: ["probe.ts", REPOSITORY_ROOT],
  });
  try {
    const [baselineStallsMs, stallsMs, delaysMs]: [number[], number[], number[]] = [[], [], []];
    const nodeStartupsMs: number[] = [];
    let answeredAtMs = 0;
    pi.model.fallback = () => {
      answeredAtMs = performance.now();
      return HIGH_USAGE_REPLY;
    };
    // The first run of the long session starts above the threshold, and so alerts.
    await pi.prompt("start", LOW_USAGE_REPLY);
    await sleep(ALERT_DURATION_MS);
    for (let round = 0; round < ROUND_COUNT; round++) {
      await pi.prompt("decrease", LOW_USAGE_REPLY);
      await sleep(TURN_DURATION_MS);
      baselineStallsMs.push(Number(await pi.runCommand("/stall")));
      nodeStartupsMs.push(measureNodeStartupMs());
      const [firstSampleAtMs] = await Promise.all([pulse.waitForSound(), pi.prompt("cross")]);
      delaysMs.push(firstSampleAtMs - answeredAtMs);
      await sleep(ALERT_DURATION_MS);
      stallsMs.push(Number(await pi.runCommand("/stall")));
    }
    const [stallMs, baselineStallMs] = [computeMedian(stallsMs), computeMedian(baselineStallsMs)];
    const latencyMs = computeMedian(delaysMs);
    return [
      createDurationMetric(`alert: added to the longest stall, median (${label})`, stallMs - baselineStallMs, "≤ 10"),
      createDurationMetric(`alert: longest stall without an alert, median (${label})`, baselineStallMs),
      createDurationMetric(`alert: answer to first sample, first alert (${label})`, delaysMs[0] ?? Number.NaN),
      createDurationMetric(
        `alert: answer to first sample, median (${label})`,
        latencyMs,
        session ? undefined : "≤ 150",
      ),
      createMetric(`alert: the same in Node start-ups (${label})`, latencyMs / computeMedian(nodeStartupsMs), "×"),
    ];
  } finally {
    await pi.stop();
  }
}

/** How much later `pi -p` exits when its last turn alerts. */
async function measureExitDelay(host: Host, env: Record<string, string>): Promise<Metric> {
  const environment = await createTestEnvironment(host, { env });
  const measureExitMs = async (reply: typeof HIGH_USAGE_REPLY): Promise<number> => {
    let answeredAtMs = 0;
    environment.model.fallback = () => {
      answeredAtMs = performance.now();
      return reply;
    };
    await runToExit(environment, ["-p", "go"]);
    return performance.now() - answeredAtMs;
  };
  try {
    const delaysMs: number[] = [];
    for (let round = 0; round < ROUND_COUNT; round++) {
      // Otherwise the previous round's lease would suppress the sound.
      rmSync(`${environment.agentDir}/context-keeper/last-sound`, { recursive: true, force: true });
      const baselineMs = await measureExitMs(LOW_USAGE_REPLY);
      delaysMs.push((await measureExitMs(HIGH_USAGE_REPLY)) - baselineMs);
      await sleep(ALERT_DURATION_MS);
    }
    return createDurationMetric(
      `alert: added to the exit of pi -p, median (${host.name} host)`,
      computeMedian(delaysMs),
    );
  } finally {
    environment.remove();
  }
}

/** Times alerts in real pi, against a private PulseAudio and dunst. */
export async function benchAlerts(file: string | undefined): Promise<Metric[]> {
  const [pulse, desktop] = [await startPulse(), await startDesktop()];
  try {
    const [env, metrics] = [{ ...pulse.env, ...desktop.env }, [] as Metric[]];
    for (const host of HOSTS)
      metrics.push(
        ...(await measureCrossings(host, pulse, env)),
        ...(await measureCrossings(host, pulse, env, loadWorkload(file, 10))),
        await measureExitDelay(host, env),
      );
    return metrics;
  } finally {
    await Promise.all([pulse.stop(), desktop.stop()]);
  }
}
