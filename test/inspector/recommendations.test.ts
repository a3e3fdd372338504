import { expect, test } from "vitest";
import { getRecommendations } from "../../src/inspector/recommendations.ts";
import { createReadExchange } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { createPrefixItem, createSnapshot, MCP_TOOL_ITEMS } from "./support.ts";

function createSession(requestCount, exchanges = []) {
  const session = new SessionBuilder().addUserMessage("Go.").addResponse("", exchanges);
  for (let index = 1; index < requestCount; index++) session.addResponse("Done.").addUserMessage("More.");
  return session;
}
const SEARCH_EXCHANGE = { name: "mcp__docs__search", args: {}, result: "found" };

test.each([
  [2, [], /^MCP server docs adds ~3k to every request for 3 tools\./],
  [30, [], /^MCP server docs adds ~3k to every request for 3 unused tools\./],
  [30, [SEARCH_EXCHANGE], /^MCP server docs adds ~2k to every request for 2 unused tools of 3\./],
  [2, [SEARCH_EXCHANGE], /^Nothing is large enough/],
])("after %i requests with the calls %j, the first one matches %s", (requestCount, exchanges, expected) => {
  const snapshot = createSnapshot(createSession(requestCount, exchanges), {}, MCP_TOOL_ITEMS);
  expect(getRecommendations(snapshot, 12)[0]).toMatch(expected);
});

test("a context file and the largest skill are named", () => {
  const items = [
    createPrefixItem("contextFile", "AGENTS.md", 6000, { kind: "file", name: "AGENTS.md" }),
    createPrefixItem("skillList", "skill list: xlsx", 900, { kind: "skill", name: "xlsx" }),
    createPrefixItem("skillList", "skill list: pdf", 2100, { kind: "skill", name: "pdf" }),
  ];
  expect(getRecommendations(createSnapshot(createSession(2), {}, items), 0)).toEqual([
    "AGENTS.md adds ~6k to every request. Shorten that file.",
    "The skill list adds ~3k to every request, most for skill pdf.",
  ]);
});

test("a full window recommends /context-compact, or /compact where extractive compaction is off", () => {
  const snapshot = createSnapshot(createSession(2), { tokens: 170_000 });
  expect(getRecommendations(snapshot, 0)[0]).toContain("/context-compact");
  expect(getRecommendations({ ...snapshot, budgetTokens: undefined }, 0)[0]).toMatch(/85% full\. Run \/compact/);
});

test("the largest action has its count from Top, and is not recommended if pruning is impossible", () => {
  const snapshot = createSnapshot(createSession(2, [createReadExchange("a.ts"), createReadExchange("a.ts")]));
  expect(getRecommendations(snapshot, 0)[0]).toMatch(/^read a\.ts ×2 uses ~[\d.]+k\. To prune it/);
  expect(getRecommendations({ ...snapshot, activeToolNames: new Set() }, 0)[0]).toMatch(/^Nothing/);
});
