import { expect, test, vi } from "vitest";
import { reactivateTool } from "../../src/recall/activation.ts";

// The e2e test covers `--tools` with pi's own parser, which is slow to import.
vi.mock("@mariozechner/pi-coding-agent", () => ({ parseArgs: undefined }));

const TOOLS = [{ name: "context_recall" }];
const ADDED = { type: "message", message: { role: "system", toolsAdded: TOOLS } };
const REMOVED = { type: "message", message: { role: "system", toolsRemoved: TOOLS } };
const createSwitch = (enabled: boolean) => ({
  type: "custom",
  customType: "context-keeper:tools",
  data: { version: 1, toolNames: ["context_recall"], enabled },
});

test.each([
  ["a prompt without the extension removed it", true, { entries: [ADDED, REMOVED] }],
  ["the user switched it off and on", true, { entries: [createSwitch(false), createSwitch(true), REMOVED] }],
  ["the user switched it off", false, { entries: [createSwitch(false), REMOVED] }],
  ["defaultTools removes it", false, { entries: [REMOVED], defaultTools: ["-context_recall"] }],
  ["--tools excludes it", false, { entries: [REMOVED], registeredTools: [] }],
  ["another extension deactivated it at start-up", false, { entries: [REMOVED, ADDED] }],
])("if %s, reactivation is %s", (_situation, expected, { entries, defaultTools, registeredTools = TOOLS }) => {
  const setActiveTools = vi.fn();
  const pi = {
    getAllTools: () => registeredTools,
    getActiveTools: () => ["read"],
    getSettings: () => ({ defaultTools }),
    setActiveTools,
  };
  reactivateTool(pi, entries);
  expect(setActiveTools.mock.calls).toEqual(expected ? [[["read", "context_recall"]]] : []);
});
