import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { createReadExchange, generateSource, getBreakdownItems } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";
import { pressKeys } from "../../ui/support.ts";
import { addPruneEntry, createInspector, createPrefixItem, createSnapshot, MCP_TOOL_ITEMS } from "../support.ts";

const FILE_ITEM = createPrefixItem("contextFile", "AGENTS.md", 500, {
  kind: "file",
  name: "AGENTS.md",
  controlledBy: "/shop/AGENTS.md",
});

function openTop(previewLines = undefined) {
  const session = new SessionBuilder().addUserMessage("Go.");
  for (const [path, lineCount] of [
    ["a.ts", 500],
    ["a.ts", 400],
    ["a.ts", 300],
    ["b.ts", 450],
  ])
    session.addResponse("", [createReadExchange(path, generateSource(lineCount, `of${lineCount}_`))]);
  session.addResponse("", [{ name: "mcp__docs__search", args: {}, result: generateSource(50) }]).addResponse("Done.");
  const extraItems = [...MCP_TOOL_ITEMS, FILE_ITEM];
  const snapshot = createSnapshot(session, {}, extraItems);
  const commands = {
    takeSnapshot: async () => ({ ...snapshot, items: [...getBreakdownItems(snapshot.branch), ...extraItems] }),
    previewPruneAction: async () => previewLines,
    switchTools: vi.fn(async () => {}),
    applyPruneAction: vi.fn(async (_action, parts) => {
      snapshot.branch.applyEntry(
        addPruneEntry(
          session,
          parts.filter(({ kind }) => kind === "toolResult"),
        ),
      );
      return "Pruned.";
    }),
  };
  const overlay = createInspector(snapshot, commands);
  pressKeys(overlay, "6");
  const renderAfterAction = () => setImmediate().then(() => pressKeys(overlay));
  return { overlay, renderAfterAction, ...commands };
}
const getSelectedRow = (screen) => /^│ > (.*?) *│$/m.exec(screen)[1];

test("after d the cursor keeps its index, and so selects the next largest group", async () => {
  const { overlay, renderAfterAction } = openTop();
  expect(getSelectedRow(pressKeys(overlay))).toMatch(/read a\.ts ×3$/);
  pressKeys(overlay, "d");
  const screen = await renderAfterAction();
  expect(getSelectedRow(screen)).toMatch(/read b\.ts$/);
  expect(screen).toContain("[pruned] read a.ts ×3");
});

test("Enter opens a group's items, d prunes one of them, and Enter shows an item's content", async () => {
  const { overlay, renderAfterAction, applyPruneAction } = openTop();
  expect(pressKeys(overlay, "\rj")).toMatch(/In read a\.ts ×3[\s\S]* 2 of 3 /);
  pressKeys(overlay, "d");
  expect(await renderAfterAction()).toContain(" 2 of 3 ");
  expect(applyPruneAction.mock.calls[0][1].map(({ kind }) => kind)).toEqual(["toolCall", "toolResult"]);
  expect(pressKeys(overlay, "\r")).toContain("const of300_0");
  expect(pressKeys(overlay, "qq")).toContain("[partly pruned] read a.ts ×3");
});

test("a prune that loses thinking waits for confirmation", async () => {
  const { overlay, renderAfterAction, applyPruneAction } = openTop(["The model loses its thinking."]);
  pressKeys(overlay, "d");
  expect(await renderAfterAction()).toMatch(/Prune read a\.ts ×3\?[\s\S]*loses its thinking/);
  expect(applyPruneAction).not.toHaveBeenCalled();
  pressKeys(overlay, "\r");
  expect(await renderAfterAction()).toContain("[pruned] read a.ts ×3");
});

test("/ filters the rows, and Escape restores them with the selection kept", () => {
  const { overlay } = openTop();
  const filteredScreen = pressKeys(overlay, "/B.TS\r");
  expect(filteredScreen).toContain(" 1 of 1 ");
  expect(filteredScreen).not.toContain("a.ts");
  const screen = pressKeys(overlay, "\x1b");
  expect(screen).toContain("a.ts");
  expect(getSelectedRow(screen)).toMatch(/read b\.ts$/);
});

test("a source's row has its tokens per request, its result tokens and its calls", () => {
  const row = getSelectedRow(pressKeys(openTop().overlay, "b/docs\r"));
  expect(row).toMatch(/% +~3k +\d{3} +1 +MCP server docs$/);
});

test("t switches a source's tools or one tool, and only after confirmation", async () => {
  const { overlay, renderAfterAction, switchTools } = openTop();
  expect(pressKeys(overlay, "b/docs\rt")).toContain("Switch off 3 tools of MCP server docs?");
  pressKeys(overlay, "\x1b\r/fetch\rt\r");
  expect(await renderAfterAction()).toContain("Switched off the tool mcp__docs__fetch.");
  expect(switchTools.mock.calls).toEqual([[{ toolNames: ["mcp__docs__fetch"], enabled: false }]]);
});

test.each(["t", "d"])("%s on a context file names the file to change", (key) => {
  expect(pressKeys(openTop().overlay, `/AGENTS\r${key}`)).toContain("shorten or remove /shop/AGENTS.md");
});
