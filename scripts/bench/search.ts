import { setTimeout as sleep } from "node:timers/promises";
import { type Host, REPOSITORY_ROOT } from "../../test/harness/hosts.ts";
import { type RpcClient, startRpc } from "../../test/harness/rpc.ts";
import { computeMedian, createDurationMetric, createMetric, loadWorkload, type Metric } from "./metrics.ts";

const WINDOW_COUNT = 10;
const ABORT_DELAY_MS = 600;

/**
 * Reports each tool call's duration and its longest event loop iteration, both in CPU time of pi's thread, which
 * other processes do not inflate. It also empties each request, so that the session needs no compaction.
 */
const PROBE_EXTENSION = `export default function (pi) {
  const getCpuMs = () => (process.threadCpuUsage().user + process.threadCpuUsage().system) / 1000;
  let startMs, lastTickMs, maxBlockedMs, timer;
  const recordTick = () => {
    const nowMs = getCpuMs();
    maxBlockedMs = Math.max(maxBlockedMs, nowMs - lastTickMs);
    lastTickMs = nowMs;
  };
  pi.on("context", ({ messages }) => ({ messages: messages.slice(-1) }));
  pi.on("tool_call", async () => {
    await new Promise((resolve) => setTimeout(resolve, 200));
    [startMs, lastTickMs, maxBlockedMs] = [getCpuMs(), getCpuMs(), 0];
    timer = setInterval(recordTick, 1);
  });
  pi.on("tool_result", (_event, ctx) => {
    recordTick();
    clearInterval(timer);
    ctx.ui.notify("probe " + JSON.stringify({ durationMs: lastTickMs - startMs, maxBlockedMs }));
  });
}`;

const QUERIES = [
  "round_price RangeError",
  "error",
  "which tests failed after the last change?",
  "src/cart.ts",
  "theme.ts",
  "TypeError: Cannot read properties of undefined (reading 'lines') at Object.<anonymous> (src/tax.ts:41:7)",
  "npm test",
  "id",
  "数据库连接超时",
  "export function",
  "nothing_has_this_name",
];

interface Sample {
  durationMs: number;
  maxBlockedMs: number;
}

/** The time from an abort to the end of a call whose pattern backtracks exponentially. */
async function measureAbort(pi: RpcClient): Promise<number> {
  const id = /id (\d+)/.exec((await pi.callTool("context_recall", { query: "export function" })).text)?.[1];
  const firstEventIndex = pi.events.length;
  pi.model.replies.push({ tools: [{ name: "context_recall", args: { id, pattern: "^(.*)*\\0" } }] });
  await pi.send({ type: "prompt", message: "Search." });
  await pi.waitFor(({ type }) => type === "tool_execution_start", firstEventIndex);
  await sleep(ABORT_DELAY_MS);
  const startMs = performance.now();
  pi.write({ type: "abort" });
  await pi.waitFor(({ type }) => type === "tool_execution_end", firstEventIndex);
  return performance.now() - startMs;
}

export async function benchSearch(host: Host, file: string | undefined): Promise<Metric[]> {
  const session = loadWorkload(file, WINDOW_COUNT);
  const pi = await startRpc(host, {
    session,
    contextWindow: 10_000_000,
    settings: { compaction: { enabled: false } },
    extensionSettings: { alerts: { enabled: false } },
    files: { "probe.ts": PROBE_EXTENSION },
    extensions: ["probe.ts", REPOSITORY_ROOT],
  });
  const measureSearch = async (query: string): Promise<Sample> => {
    const { isError, text } = await pi.callTool("context_recall", { query });
    if (isError) throw new Error(`The search for "${query}" failed: ${text}`);
    const report = pi.getNotifications().findLast((message) => message.startsWith("probe ")) ?? "";
    return JSON.parse(report.slice("probe ".length));
  };
  try {
    const samples: Sample[] = [];
    for (const query of QUERIES) samples.push(await measureSearch(query));
    const [firstDurationMs = Number.NaN, ...laterDurationsMs] = samples.map(({ durationMs }) => durationMs);
    return [
      createMetric("messages searched", session.length, "messages"),
      createDurationMetric("first search, with module loading and indexing", firstDurationMs, "≤ 300"),
      createDurationMetric("later searches, median", computeMedian(laterDurationsMs), "≤ 30"),
      createDurationMetric("later searches, maximum", Math.max(...laterDurationsMs)),
      createDurationMetric(
        "longest block of pi's thread",
        Math.max(...samples.map((sample) => sample.maxBlockedMs)),
        "≤ 25",
      ),
      createDurationMetric("abort of a backtracking pattern, elapsed", await measureAbort(pi), "≤ 200"),
    ];
  } finally {
    await pi.stop();
  }
}
