// npm run bench -- [NAME...] [--session FILE]...
import { parseArgs } from "node:util";
import { HOSTS, type Host } from "../../test/harness/hosts.ts";
import { benchAccuracy } from "./accuracy.ts";
import { benchAlerts } from "./alerts.ts";
import { benchCompaction } from "./compaction.ts";
import { benchCompression, benchSavings } from "./compression.ts";
import { benchHooks } from "./hooks.ts";
import type { Metric } from "./metrics.ts";
import { benchOverlay } from "./overlay.ts";
import { benchPruning } from "./pruning.ts";
import { benchReplay } from "./replay.ts";
import { benchReport } from "./report.ts";
import { benchSearch } from "./search.ts";
import { benchStartUp } from "./startup.ts";

type Benchmark = () => Promise<Metric[]>;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { session: { type: "string", multiple: true, default: [] } },
});
const [firstSessionFile] = values.session;

const runOnEachHost =
  (benchmark: (host: Host, sessionFile: string | undefined) => Promise<Metric[]>): Benchmark =>
  async () => {
    const metrics: Metric[] = [];
    for (const host of HOSTS)
      for (const metric of await benchmark(host, firstSessionFile))
        metrics.push({ ...metric, name: `${host.name}: ${metric.name}` });
    return metrics;
  };

const BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  replay: () => benchReplay(values.session),
  compaction: runOnEachHost(benchCompaction),
  search: runOnEachHost(benchSearch),
  "start-up": runOnEachHost(benchStartUp),
  overlay: runOnEachHost(benchOverlay),
  hooks: runOnEachHost(benchHooks),
  pruning: runOnEachHost(benchPruning),
  report: runOnEachHost(benchReport),
  accuracy: () => benchAccuracy(values.session),
  savings: () => benchSavings(values.session),
  compression: benchCompression,
  alerts: () => benchAlerts(firstSessionFile),
};

for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`unknown benchmark "${name}"; expected one of ${Object.keys(BENCHMARKS).join(", ")}`);
  console.log(name);
  for (const metric of await benchmark()) {
    const value = String(Number(metric.value.toPrecision(3))).padStart(8);
    console.log(
      `  ${metric.name.padEnd(68)}${value} ${metric.unit}${metric.target ? `  (target ${metric.target})` : ""}`,
    );
  }
}
