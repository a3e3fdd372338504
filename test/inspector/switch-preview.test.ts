import { expect, onTestFinished, test, vi } from "vitest";
import { planToolSwitch, previewToolSwitch } from "../../src/inspector/switch-preview.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { createSnapshot, MCP_TOOL_ITEMS } from "./support.ts";

const TOOL_NAMES = MCP_TOOL_ITEMS.map(({ toolName }) => toolName);

test.each([
  [0, { toolNames: TOOL_NAMES, enabled: false }],
  [1, { toolNames: TOOL_NAMES.slice(1), enabled: false }],
  [3, { toolNames: TOOL_NAMES, enabled: true }],
])("with %i of 3 tools off, the switch is %j", (disabledCount, expected) => {
  const snapshot = {
    activeToolNames: new Set(TOOL_NAMES.slice(disabledCount)),
    disabledToolNames: new Set(TOOL_NAMES.slice(0, disabledCount)),
  };
  expect(planToolSwitch(snapshot, MCP_TOOL_ITEMS)).toEqual(expected);
});

test("the row of a skill does not switch off the read tool", () => {
  const snapshot = { activeToolNames: new Set(["read"]), disabledToolNames: new Set() };
  expect(planToolSwitch(snapshot, [{ category: "skills", toolName: "read" }])).toBeUndefined();
});

test("the preview states the saving, the cache cost and the lost thinking", () => {
  const session = new SessionBuilder()
    .addUserMessage("Go.")
    .addResponse("Done.", [], { thinking: "Let me think. ".repeat(50), with: { model: "claude-opus-5-5" } });
  const snapshot = createSnapshot(session, { tokens: 103_000 }, MCP_TOOL_ITEMS);
  const getPreviewAfter = (idleMs) => {
    vi.setSystemTime(Date.parse(session.entries.at(-1).timestamp) + idleMs);
    return previewToolSwitch(snapshot, { toolNames: TOOL_NAMES, enabled: false });
  };
  onTestFinished(() => void vi.useRealTimers());
  expect(getPreviewAfter(1000)).toMatchObject({
    question: "Switch off 3 tools of MCP server docs?",
    effects: [
      "Every request becomes ~3k tokens smaller.",
      // 100k × ($3.75 − $0.30) per million, against a saving of 3k × $0.30 per million.
      expect.stringMatching(/~100k tokens, which costs ~\$0\.3[45] once\. The saving repays that in ~384 requests/),
      expect.stringContaining("thinking from 1 earlier response"),
    ],
    details: expect.arrayContaining([expect.stringContaining("/agent/mcp.json")]),
  });
  expect(getPreviewAfter(3_600_000).effects[1]).toContain("cache is cold");
});
