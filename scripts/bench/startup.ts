import type { Host } from "../../test/harness/hosts.ts";
import { connectRpc } from "../../test/harness/rpc.ts";
import { createTestEnvironment } from "../../test/harness/test-environment.ts";
import { computeMedian, createDurationMetric, createMetric, type Metric } from "./metrics.ts";

const ROUND_COUNT = 21;

/** The time from spawning pi to its first RPC response. The configurations alternate; round 0 warms the caches. */
export async function benchStartUp(host: Host): Promise<Metric[]> {
  const environments = [
    await createTestEnvironment(host, { extensions: [] }),
    await createTestEnvironment(host, { files: { "empty.ts": "export default () => {};" }, extensions: ["empty.ts"] }),
    await createTestEnvironment(host),
    await createTestEnvironment(host, { extensionSettings: { alerts: { volume: 0.5 } } }),
  ];
  const samples: number[][] = environments.map(() => []);
  for (let round = 0; round <= ROUND_COUNT; round++)
    for (const [index, environment] of environments.entries()) {
      const startTimeMs = performance.now();
      const pi = await connectRpc(environment);
      if (round > 0) samples[index]?.push(performance.now() - startTimeMs);
      await pi.quit();
    }
  for (const environment of environments) environment.remove();
  const [baselineMs = 0, emptyExtensionMs = 0, extensionMs = 0, configuredMs = 0] = samples.map(computeMedian);
  return [
    createDurationMetric("pi without extensions", baselineMs),
    createMetric("with an empty extension", emptyExtensionMs / baselineMs, "× that"),
    createMetric("with this extension", extensionMs / baselineMs, "× that", "≤ 1.15"),
    createMetric("with this extension and a settings file", configuredMs / baselineMs, "× that", "≤ 1.15"),
  ];
}
