import { readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { ALERTS_DISABLED } from "../harness/commands.ts";
import { generateSource } from "../harness/fixtures.ts";
import { CURRENT_HOST, REPOSITORY_ROOT } from "../harness/hosts.ts";
import { estimateRequestTokens, getMessageText } from "../harness/mock-model.ts";
import { startRpc } from "../harness/rpc.ts";
import { stopAfterTest } from "../harness/suites.ts";

const HEAP_EXTENSION = `export default (pi) => pi.registerCommand("heap", { handler: async (_args, ctx) => {
  globalThis.gc();
  ctx.ui.notify(String(process.memoryUsage().heapUsed));
} });`;
const TASK = "Port every module. Never rename an export.";

test("100 compactions in a row keep the task, a bounded summary, and no memory beyond the session's own", async () => {
  const pi = await stopAfterTest(
    startRpc(CURRENT_HOST, {
      session: [],
      contextWindow: 32_000,
      extensionSettings: ALERTS_DISABLED,
      files: { "heap.ts": HEAP_EXTENSION },
      extensions: [REPOSITORY_ROOT, "heap.ts"],
      env: { NODE_OPTIONS: "--expose-gc" },
    }),
  );
  const summaries = new Set();
  let [compactionCount, previousTokens, maxTokens, lostTaskCount] = [0, 0, 0, 0];
  async function runUntil(prompt, targetCount) {
    pi.model.fallback = (request) => {
      const tokens = estimateRequestTokens(request);
      const firstMessage = getMessageText(request.messages[1]);
      if (tokens < previousTokens) compactionCount++;
      if (compactionCount > 0) summaries.add(firstMessage.length);
      if (!firstMessage.includes(TASK)) lostTaskCount++;
      [previousTokens, maxTokens] = [tokens, Math.max(maxTokens, tokens)];
      const args = {
        path: `module${pi.model.requestCount % 40}.ts`,
        content: generateSource(250, `v${pi.model.requestCount}_`),
      };
      return compactionCount < targetCount ? { tools: [{ name: "write", args }] } : {};
    };
    await pi.prompt(prompt);
    return { heapBytes: Number(await pi.runCommand("/heap")), sessionBytes: statSync(pi.sessionFile).size };
  }
  const before = await runUntil(TASK, 20);
  for (const targetCount of [40, 60, 80]) await runUntil("Continue.", targetCount);
  const after = await runUntil("Continue.", 100);

  expect(readFileSync(pi.sessionFile, "utf8").match(/"type":"compaction"/g).length).toBeGreaterThanOrEqual(100);
  expect(lostTaskCount).toBe(0);
  expect(maxTokens).toBeLessThanOrEqual(32_000 - 16_384);
  // 45% of the space below pi's limit, at the mock model's four characters per token.
  expect(Math.max(...summaries) / 4).toBeLessThan(0.45 * (32_000 - 16_384));
  // pi keeps every entry in memory, in strings of up to two bytes per character.
  expect(after.heapBytes - before.heapBytes).toBeLessThan(2 * (after.sessionBytes - before.sessionBytes) + 2 ** 21);
}, 300_000);
