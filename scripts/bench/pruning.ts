import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentMessage } from "../../src/host/types.ts";
import { getContentText, toContentBlocks } from "../../src/session/content-refs.ts";
import { isAbortedOrFailed } from "../../src/session/history.ts";
import { type Host, REPOSITORY_ROOT } from "../../test/harness/hosts.ts";
import type { MockResponse, ModelRequest } from "../../test/harness/mock-model.ts";
import { startRpc } from "../../test/harness/rpc.ts";
import type { SessionEntryFixture } from "../../test/harness/session-builder.ts";
import { createMetric, loadWorkload, type Metric } from "./metrics.ts";

/** Replaces the built-in tools with ones that return the recorded results, in order. */
const REPLAY_TOOLS_EXTENSION = `import { readFileSync } from "node:fs";
export default function (pi) {
  let results = [];
  pi.on("agent_start", () => void (results = JSON.parse(readFileSync("results.json", "utf8"))));
  for (const name of ["read", "bash", "edit", "write"])
    pi.registerTool({ name, label: name, description: name, parameters: { type: "object", properties: {} }, executionMode: "sequential", async execute() {
      const { text, isError } = results.shift() ?? { text: "" };
      if (isError) throw new Error(text);
      return { content: [{ type: "text", text }], details: {} };
    } });
}`;

const PRUNING_ONLY = { alerts: { enabled: false }, compaction: { enabled: false } };

interface Run {
  prompt: string;
  replies: MockResponse[];
  results: { text: string; isError: boolean }[];
}

function splitIntoRuns(entries: readonly SessionEntryFixture[]): Run[] {
  const runs: Run[] = [];
  for (const message of entries.map((entry) => entry.message as AgentMessage)) {
    if (message.role === "user")
      runs.push({ prompt: `> ${getContentText(toContentBlocks(message.content))}`, replies: [], results: [] });
    if (message.role === "toolResult")
      runs.at(-1)?.results.push({ text: getContentText(message.content), isError: message.isError });
    if (message.role !== "assistant" || isAbortedOrFailed(message)) continue;
    const tools = message.content.flatMap((block) =>
      block.type === "toolCall" ? { name: block.name, args: block.arguments } : [],
    );
    const text = getContentText(message.content.filter((block) => block.type === "text"));
    runs.at(-1)?.replies.push({ text, tools: tools.length > 0 ? tools : undefined });
  }
  return runs;
}

const extendsPrefix = (previous: ModelRequest, request: ModelRequest): boolean =>
  JSON.stringify(previous.messages) === JSON.stringify(request.messages.slice(0, previous.messages.length));

/** Replays `runs` cyclically until pi first compacts. The mock model derives usage from the request size. */
async function replayUntilCompaction(
  host: Host,
  runs: readonly Run[],
  extensions: string[],
): Promise<{ turnCount: number; rebuildCount: number }> {
  const pi = await startRpc(host, {
    extensionSettings: { ...PRUNING_ONLY, pruning: { auto: true } },
    files: { "tools.ts": REPLAY_TOOLS_EXTENSION },
    extensions: ["tools.ts", ...extensions],
  });
  const counts = { turnCount: 0, rebuildCount: 0 };
  let [replies, previous, hasCompacted]: [MockResponse[], ModelRequest | undefined, boolean] = [[], undefined, false];
  pi.model.fallback = (request) => {
    // Only the request for a summary has no tools.
    hasCompacted ||= !request.tools?.length;
    if (hasCompacted) return {};
    counts.turnCount++;
    if (previous && !extendsPrefix(previous, request)) counts.rebuildCount++;
    previous = request;
    return replies.shift() ?? {};
  };
  try {
    for (let index = 0; !hasCompacted; index++) {
      const run = runs[index % runs.length] as Run;
      writeFileSync(join(pi.cwd, "results.json"), JSON.stringify(run.results));
      replies = [...run.replies];
      await pi.prompt(run.prompt);
      pi.events.length = 0;
    }
    return counts;
  } finally {
    await pi.stop();
  }
}

/** The ratio of a full window's request bytes that /context-prune removes. */
async function measurePrunedRatio(host: Host, session: SessionEntryFixture[]): Promise<number> {
  const measureRequestBytes = async (...commands: string[]): Promise<number> => {
    const pi = await startRpc(host, {
      session,
      contextWindow: 400_000,
      extensionSettings: PRUNING_ONLY,
    });
    for (const command of commands) await pi.runCommand(command);
    return Buffer.byteLength(JSON.stringify(await pi.prompt("go").finally(pi.stop)));
  };
  return 1 - (await measureRequestBytes("/context-prune --yes")) / (await measureRequestBytes());
}

export async function benchPruning(host: Host, file: string | undefined): Promise<Metric[]> {
  const session = loadWorkload(file);
  const runs = splitIntoRuns(session);
  const [baseline, extension] = [
    await replayUntilCompaction(host, runs, []),
    await replayUntilCompaction(host, runs, [REPOSITORY_ROOT]),
  ];
  return [
    createMetric(
      "share of the request that one prune frees",
      100 * (await measurePrunedRatio(host, session)),
      "%",
      "≥ 55",
    ),
    createMetric("turns before the first compaction in bare pi", baseline.turnCount, "turns"),
    createMetric("with pruning.auto and compression", extension.turnCount / baseline.turnCount, "× that", "≥ 2"),
    createMetric("cache rebuilds beyond bare pi's", extension.rebuildCount - baseline.rebuildCount, "rebuilds"),
  ];
}
