import type { Host } from "../../test/harness/hosts.ts";
import { startRpc } from "../../test/harness/rpc.ts";
import { createDurationMetric, loadWorkload, type Metric } from "./metrics.ts";

/** Times `/context-compact --yes` over RPC. The first call also loads the code and reconstructs every file. */
export async function benchCompaction(host: Host, file: string | undefined): Promise<Metric[]> {
  const metrics: Metric[] = [];
  for (const windowCount of [1, 10]) {
    const pi = await startRpc(host, {
      session: loadWorkload(file, windowCount),
      contextWindow: 10_000_000,
      extensionSettings: { alerts: { enabled: false } },
    });
    try {
      // Resolves once the session has been read.
      await pi.runCommand("/context-warn-status");
      for (const ordinal of ["first", "second"]) {
        const startMs = performance.now();
        const output = await pi.runCommand("/context-compact --yes");
        if (!output.includes("Compacted")) throw new Error(`/context-compact did not compact: ${output}`);
        metrics.push(
          createDurationMetric(
            `${ordinal} compaction of ${windowCount} × 175k tokens`,
            performance.now() - startMs,
            "under 200",
          ),
        );
        await pi.runCommand("/context-restore compaction");
      }
    } finally {
      await pi.stop();
    }
  }
  return metrics;
}
