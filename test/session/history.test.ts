import { expect, test } from "vitest";
import { getHistoryItemText } from "../../src/session/history.ts";
import { createBranchState, createReadExchange } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

const getHistory = (session) => createBranchState(session).getHistory();
const createSession = () =>
  new SessionBuilder()
    .addUserMessage("Go.")
    .addResponse("Reading.", [createReadExchange("a.ts", "A"), createReadExchange("b.ts", "B")]);

test("ids are distinct, and do not change as the branch grows", () => {
  const session = createSession();
  const ids = getHistory(session).items.map(({ id }) => id);
  for (let index = 0; index < 2000; index++) session.addUserMessage("More.");
  const laterIds = getHistory(session).items.map(({ id }) => id);
  expect(laterIds.slice(0, 6)).toEqual(ids);
  expect(new Set(laterIds).size).toBe(2006);
});

test("parallel results with empty call ids pair with their calls in order", () => {
  const entries = JSON.parse(JSON.stringify(createSession().entries).replace(/"call_\w+"/g, '""'));
  const results = getHistory({ entries }).items.filter(({ kind }) => kind === "toolResult");
  expect(results.map((item) => [item.call.arguments.path, getHistoryItemText(item)])).toEqual([
    ["a.ts", "A"],
    ["b.ts", "B"],
  ]);
});

test("only the replacement of an edited entry is exposed", () => {
  const session = createSession();
  session.entry("context_edit", { targetId: session.entries[2].id, replacement: { content: "[redacted]" } });
  session.entry("context_edit", { targetId: session.entries[0].id, replacement: null });
  expect(getHistory(session).items.map(getHistoryItemText)).toEqual([
    "",
    "Reading.",
    "path: a.ts",
    "path: b.ts",
    "[redacted]",
    "B",
  ]);
});
