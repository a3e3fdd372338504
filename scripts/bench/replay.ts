import type { HostEntry } from "../../src/host/types.ts";
import { createSampleSession } from "../../test/harness/sample-session.ts";
import { createRecording, readBranch } from "../replay/recording.ts";
import { type ReplayResult, replayRecording } from "../replay/replay.ts";
import { createMetric, type Metric } from "./metrics.ts";

const SCENARIOS = [
  { name: "1M", contextWindow: 1_000_000, isUnattended: false },
  { name: "128k", contextWindow: 128_000, isUnattended: false },
  { name: "64k, unattended", contextWindow: 64_000, isUnattended: true },
] as const;

const COUNTS: Readonly<Record<string, (result: ReplayResult) => number>> = {
  "edit misses": ({ scorer }) => scorer.editMissCount,
  "name misses": ({ scorer }) => scorer.nameMissCount,
  "prompts lost": ({ lostPromptCount }) => lostPromptCount,
  "summary requests": ({ scorer }) => scorer.summaryRequestCount,
  overflows: ({ overflowCount }) => overflowCount,
};

/** Replays `sessionFiles`, joined, or else the sample session, with and without the extension. */
export async function benchReplay(sessionFiles: readonly string[]): Promise<Metric[]> {
  const branches =
    sessionFiles.length > 0 ? sessionFiles.map(readBranch) : [createSampleSession(350_000).entries as HostEntry[]];
  const metrics: Metric[] = [];
  for (const { name, contextWindow, isUnattended } of SCENARIOS) {
    const recording = createRecording(branches, isUnattended);
    const baseline = await replayRecording(recording, contextWindow, false);
    const result = await replayRecording(recording, contextWindow, true);
    metrics.push(
      createMetric(`${name}: mean tokens`, result.meanTokens / baseline.meanTokens, "× bare pi"),
      createMetric(`${name}: simulated cost`, result.scorer.cost / baseline.scorer.cost, "× bare pi"),
      ...Object.entries(COUNTS).map(([label, getCount]) =>
        createMetric(`${name}: ${label}`, getCount(result), `(bare pi: ${getCount(baseline)})`),
      ),
    );
  }
  return metrics;
}
