import { readFileSync } from "node:fs";
import { createSampleSession } from "../../test/harness/sample-session.ts";
import type { SessionEntryFixture } from "../../test/harness/session-builder.ts";
import { MODEL_ID } from "../../test/harness/test-environment.ts";

export interface Metric {
  name: string;
  value: number;
  unit: string;
  target?: string;
}

export const computeMedian = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

export const createMetric = (name: string, value: number, unit: string, target?: string): Metric => ({
  name,
  value,
  unit,
  target,
});

export const createDurationMetric = (name: string, value: number, target?: string): Metric =>
  createMetric(name, value, "ms", target);

/** The entries of `windowCount` full windows: the sample session, or repetitions of the session in `file`. */
export function loadWorkload(file: string | undefined, windowCount = 1): SessionEntryFixture[] {
  if (!file) return createSampleSession(175_000 * windowCount).entries;
  const lines = readFileSync(file, "utf8").trim().split("\n");
  const compactionIndex = lines.findIndex((line) => JSON.parse(line).type === "compaction");
  const messages = lines
    .slice(0, compactionIndex < 0 ? undefined : compactionIndex)
    .filter((line) => JSON.parse(line).type === "message");
  const entries: SessionEntryFixture[] = [];
  let [offsetTokens, latestTokens] = [0, 0];
  for (let copyIndex = 0; copyIndex < windowCount; copyIndex++, offsetTokens += latestTokens)
    for (const line of messages) {
      const entry = JSON.parse(line, (key, value) =>
        key === "toolCallId" || key === "id" ? `${value}_${copyIndex}` : value,
      );
      const { usage } = entry.message;
      if (usage) Object.assign(entry.message, { provider: "scripted", model: MODEL_ID });
      if (usage?.output > 1) {
        latestTokens = usage.input + usage.cacheRead + usage.cacheWrite + usage.output;
        Object.assign(usage, { cacheRead: usage.cacheRead + offsetTokens, totalTokens: latestTokens + offsetTokens });
      }
      entries.push({ ...entry, id: String(entries.length), parentId: entries.at(-1)?.id ?? null });
    }
  return entries;
}
