import { Value } from "typebox/value";
import { sumTokens } from "../../src/accounting/allocation.ts";
import { createTabs } from "../../src/inspector/tabs/index.ts";
import { SettingsSchema } from "../../src/settings/schema.ts";
import { CWD, createBranchState, getBreakdownItems, REQUEST_PREFIX } from "../harness/fixtures.ts";
import { createTestOverlay } from "../ui/support.ts";

export function createSnapshot(session, usageFields = {}, extraItems = []) {
  const branch = createBranchState(session);
  const items = [...getBreakdownItems(branch), ...extraItems];
  const toolNames = items.flatMap(({ toolName }) => toolName ?? []);
  return {
    modelName: "scripted/scripted",
    model: { cost: { input: 3, cacheRead: 0.3, cacheWrite: 3.75 } },
    cwd: CWD,
    settings: Value.Create(SettingsSchema),
    usage: {
      tokens: sumTokens(items),
      basis: "provider",
      exact: true,
      contextWindow: 200_000,
      compactAbove: 183_616,
      ...usageFields,
    },
    items,
    ...REQUEST_PREFIX,
    activeToolNames: new Set([...toolNames, "context_recall"]),
    disabledToolNames: new Set(),
    disabledToolItems: [],
    branch,
    recorder: {},
    alertThresholds: [100_000],
    budgetTokens: 100_000,
  };
}

export const createPrefixItem = (kind, label, tokens, source, toolName) => ({
  kind,
  category: kind === "toolSchema" ? "systemTools" : "systemPrompt",
  label,
  tokens,
  measured: false,
  content: label,
  source,
  toolName,
});

/** Three tools of the MCP server "docs", with 1,000 tokens each. */
export const MCP_TOOL_ITEMS = ["search", "fetch", "list"].map((name) =>
  createPrefixItem(
    "toolSchema",
    `mcp__docs__${name} tool schema`,
    1000,
    { kind: "mcpServer", name: "docs", controlledBy: "/agent/mcp.json" },
    `mcp__docs__${name}`,
  ),
);

export const createInspector = (snapshot, { rows, takeSnapshot, ...commands } = {}) =>
  createTestOverlay(
    {
      snapshot,
      takeSnapshot,
      tabs: createTabs({
        estimatePrunableTokens: async () => 0,
        previewPruneAction: async () => undefined,
        ...commands,
      }),
    },
    rows,
  );

/** Appends a prune entry for `parts`. */
export const addPruneEntry = (session, parts) =>
  session.entry("custom", {
    customType: "context-keeper:prune",
    data: { version: 1, prune: Object.fromEntries(parts.map(({ key }) => [key, "[stub text]"])) },
  });
