import { expect, test } from "vitest";
import { formatSource, SourceResolver } from "../../src/accounting/sources.ts";
import { CWD, createRegistry } from "../harness/fixtures.ts";

const createSourceInfo = (path, source = "local") => ({
  path,
  source,
  origin: source === "local" ? "top-level" : "package",
});
const TODO_SOURCE_INFO = createSourceInfo("/x/node_modules/@acme/pi-todo/dist/index.js", "npm:@acme/pi-todo@1.2.0");
const SOURCE_INFOS = {
  read: createSourceInfo("builtin:read"),
  edit: createSourceInfo("<builtin:edit>"),
  bash: createSourceInfo("/x/keeper/src/index.ts"),
  context_recall: createSourceInfo("/x/keeper/src/index.ts"),
  grep: createSourceInfo("/x/extensions/fast.grep.ts"),
  codemode: createSourceInfo("builtin:codemode"),
  todo: TODO_SOURCE_INFO,
  mcp__my_docs__search: createSourceInfo("builtin:mcp"),
};
const resolver = new SourceResolver(
  createRegistry({
    tools: Object.entries(SOURCE_INFOS).map(([name, sourceInfo]) => ({ name, sourceInfo })),
    extensions: [TODO_SOURCE_INFO],
    mcpServers: [{ name: "my-docs", path: "/agent/mcp.json" }],
  }),
  CWD,
);

test.each([
  ["read", "pi", undefined],
  ["edit", "pi", undefined],
  ["bash", "pi", undefined],
  ["context_recall", "extension keeper", "/x/keeper/src/index.ts"],
  ["grep", "extension fast.grep", "/x/extensions/fast.grep.ts"],
  ["codemode", "extension codemode", '"-builtin:codemode" in the extensions setting'],
  ["todo", "extension @acme/pi-todo", '"npm:@acme/pi-todo@1.2.0" in the packages setting'],
  ["mcp__my_docs__search", "MCP server my-docs", "/agent/mcp.json"],
  ["mcp__removed__list", "MCP server removed", "/mcp"],
  ["removed_tool", "extension (unidentified)", undefined],
])("the source of the tool %s is %s", (toolName, expectedName, controlledBy) => {
  const source = resolver.getToolSource(toolName);
  expect([formatSource(source), source.controlledBy]).toEqual([expectedName, controlledBy]);
});

test.each([
  ["todo:reminder", "@acme/pi-todo"],
  ["todos", "todos"],
])("the custom message type %s belongs to the extension %s", (customType, name) => {
  expect(resolver.findExtensionSource(customType).name).toBe(name);
});
