import { basename } from "node:path";
import { sumBy, sumTokens } from "../../src/accounting/allocation.ts";
import { BranchState } from "../../src/accounting/branch-state.ts";
import { getPartText, type MessagePart } from "../../src/accounting/parts.ts";
import type { AssistantMessage, HostEntry } from "../../src/host/types.ts";
import type { SessionEntryFixture } from "../../test/harness/session-builder.ts";
import { readBranch } from "../replay/recording.ts";
import { createMetric, loadWorkload, type Metric } from "./metrics.ts";

/** In the blind run, only one response in this many keeps its usage. */
const USAGE_INTERVAL = 20;

function getParts(entries: readonly object[]): MessagePart[] {
  const branch = new BranchState("/");
  for (const entry of entries) branch.applyEntry(entry as HostEntry);
  return branch.getParts();
}

function createErrorMetrics(name: string, relativeErrors: number[], targets: string[] = []): Metric[] {
  const percents = relativeErrors.map((error) => 100 * Math.abs(error)).sort((a, b) => a - b);
  return [0.5, 0.9].map((quantile, index) => {
    const percent = percents[Math.floor(quantile * percents.length)] ?? 0;
    return createMetric(`${name}, p${100 * quantile}`, percent, "% error", targets[index]);
  });
}

/** Compares the measured counts of tool results with their estimates when most responses have no usage. */
function measureAccuracy(entries: readonly SessionEntryFixture[]): Metric[] {
  const blindEntries = structuredClone(entries);
  const responses = blindEntries
    .map(({ message }) => message as AssistantMessage)
    .filter(({ role }) => role === "assistant");
  for (const [index, { usage }] of responses.slice(0, -1).entries())
    if (index % USAGE_INTERVAL) Object.assign(usage, { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 });
  const parts = getParts(entries);
  const estimatesByKey = new Map(getParts(blindEntries).map(({ key, tokens }) => [key, tokens]));
  const results = parts.filter(({ kind, measured }) => kind === "toolResult" && measured);
  const measuredRatio = sumTokens(parts.filter(({ measured }) => measured)) / sumTokens(parts);
  const tokensPerCharacter = sumTokens(parts) / sumBy(parts, (part) => getPartText(part).length);
  return [
    createMetric("measured tokens in the conversation", 100 * measuredRatio, "%"),
    ...createErrorMetrics(
      "estimate",
      results.map(({ key, tokens }) => (estimatesByKey.get(key) ?? 0) / tokens - 1),
      ["≤ 5", "≤ 15"],
    ),
    ...createErrorMetrics(
      "characters times one ratio",
      results.map((part) => (getPartText(part).length * tokensPerCharacter) / part.tokens - 1),
    ),
  ];
}

/** Each session as recorded, and with a model id that names no tokenizer family. */
export async function benchAccuracy(sessionFiles: readonly string[]): Promise<Metric[]> {
  if (sessionFiles.length === 0) return measureAccuracy(loadWorkload(undefined));
  return sessionFiles.flatMap((file) => {
    const recordedEntries = readBranch(file).filter(({ type }) => type === "message") as SessionEntryFixture[];
    return Object.entries({ "as recorded": recordedEntries, "unknown model": loadWorkload(file) }).flatMap(
      ([variant, entries]) =>
        measureAccuracy(entries).map((metric) => ({
          ...metric,
          name: `${basename(file)}, ${variant}: ${metric.name}`,
        })),
    );
  });
}
