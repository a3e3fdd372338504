import { expect, test } from "vitest";
import { createSampleSession } from "../../harness/sample-session.ts";
import { pressKeys } from "../../ui/support.ts";
import { createInspector, createPrefixItem, createSnapshot, MCP_TOOL_ITEMS } from "../support.ts";

test("the largest layout fits 80×24, with the cost of cache misses and the recommendations", async () => {
  const session = createSampleSession(30_000).idle(30).addUserMessage("Back.").addResponse("Hello.");
  const source = { kind: "unknown", name: "unknown" };
  const extraItems = [
    ...MCP_TOOL_ITEMS,
    ...["contextFile", "skillList", "promptAddition"].map((kind) => createPrefixItem(kind, kind, 100, source)),
    { ...createPrefixItem("unattributed", "unattributed", 100, source), category: "other" },
  ];
  const overlay = createInspector(createSnapshot(session, {}, extraItems), {
    estimatePrunableTokens: async () => 9000,
  });
  await expect.poll(() => pressKeys(overlay), { interval: 5 }).toContain("/context-prune frees ~9k");
  expect(pressKeys(overlay)).toMatch(
    /\$[\d.]+ spent on \d+ requests, of which ~\$0\.\d+ for \d+ cache miss[\s\S]*Tools \(calls, results\)[\s\S]*MCP server docs[\s\S]* all /,
  );
});
