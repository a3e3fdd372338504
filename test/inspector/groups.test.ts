import { expect, test } from "vitest";
import { formatGroupName, groupItems } from "../../src/inspector/groups.ts";
import {
  CWD,
  createBashExchange,
  createReadExchange,
  createWriteExchange,
  generateSource,
} from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { createSnapshot, MCP_TOOL_ITEMS } from "./support.ts";

const session = new SessionBuilder().addUserMessage("Go.");
for (const exchange of [
  createReadExchange("a.ts"),
  createReadExchange(`${CWD}/a.ts`, generateSource(90)),
  createWriteExchange("a.ts", generateSource(10)),
  createBashExchange("git log -1", generateSource(20)),
  createBashExchange("git log -2", generateSource(30)),
])
  session.addResponse("", [exchange]);
const toolItems = createSnapshot(session.addResponse("Done.")).items.filter(({ category }) => category === "tools");
const getGroupNames = (items, grouping) => groupItems(items, grouping, CWD).map(formatGroupName);

test.each([
  ["action", ["read a.ts ×2", "bash git log -2", "bash git log -1", "write a.ts"]],
  ["source", ["pi ×5"]],
  ["file", ["a.ts ×3", "bash git log -2", "bash git log -1"]],
  ["command", ["read a.ts ×2", "bash git log ×2", "write a.ts"]],
  ["tool", ["read ×2", "bash ×2", "write"]],
  ["item", ["read a.ts", "read a.ts", "bash git log -2", "bash git log -1", "write a.ts"]],
])("groups by %s", (grouping, names) => expect(getGroupNames(toolItems, grouping)).toEqual(names));

test("the default grouping shows a server's tool schemas as one row", () => {
  expect(getGroupNames(MCP_TOOL_ITEMS, "action")).toEqual(["MCP server docs: tool schemas ×3"]);
  expect(getGroupNames(MCP_TOOL_ITEMS.slice(0, 1), "action")).toEqual(["mcp__docs__search tool schema"]);
});
