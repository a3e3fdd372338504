import type { Host } from "../../test/harness/hosts.ts";
import { startRpc } from "../../test/harness/rpc.ts";
import { computeMedian, createDurationMetric, createMetric, loadWorkload, type Metric } from "./metrics.ts";

const REPETITION_COUNT = 9;

/** The duration of the first `/context-report --all` over RPC, which loads its modules, and the median of later ones. */
async function timeReport(host: Host, file: string | undefined, windowCount: number): Promise<[number, number]> {
  const session = loadWorkload(file, windowCount);
  const pi = await startRpc(host, { session, extensionSettings: { alerts: { enabled: false } } });
  try {
    // Waits until the session is indexed.
    await pi.runCommand("/context");
    const durationsMs: number[] = [];
    for (let index = 0; index <= REPETITION_COUNT; index++) {
      const startMs = performance.now();
      await pi.runCommand("/context-report --all");
      durationsMs.push(performance.now() - startMs);
    }
    return [durationsMs[0] ?? Number.NaN, computeMedian(durationsMs.slice(1))];
  } finally {
    await pi.stop();
  }
}

export async function benchReport(host: Host, file: string | undefined): Promise<Metric[]> {
  const [firstMs, laterMs] = await timeReport(host, file, 1);
  const [tenfoldFirstMs, tenfoldLaterMs] = await timeReport(host, file, 10);
  return [
    createDurationMetric("/context-report --all on one window, first use", firstMs),
    createMetric("on ten windows", tenfoldFirstMs / firstMs, "× that", "≤ 10"),
    createDurationMetric("/context-report --all on one window, later uses", laterMs),
    createMetric("on ten windows", tenfoldLaterMs / laterMs, "× that", "≤ 10"),
  ];
}
