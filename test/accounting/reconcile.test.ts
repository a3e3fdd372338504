import { expect, test } from "vitest";
import { parsePayload } from "../../src/accounting/payload.ts";
import { createBranchState, generateSource, getBreakdownItems } from "../harness/fixtures.ts";
import { countResultTokens, findResult, startSession } from "./support.ts";

const USER_MESSAGE = { role: "user", content: "Fix the cart." };

function getItems(payload) {
  const branch = createBranchState(startSession().addResponse("Done."));
  return getBreakdownItems(branch, { request: parsePayload(payload) });
}

test.each([
  ["container", { transcript: [USER_MESSAGE] }],
  ["item type", { input: [USER_MESSAGE, { type: "future_output", data: generateSource(100) }] }],
  ["result field", { messages: [USER_MESSAGE, { role: "tool", data: generateSource(100) }] }],
  ["content block", { messages: [USER_MESSAGE, { role: "user", content: [{ type: "future", data: "" }] }] }],
])("a payload with an unknown %s keeps the session's counts", (_name, payload) => {
  const items = getItems(payload);
  expect(findResult(items, "read a.ts")).toMatchObject({
    tokens: countResultTokens(generateSource(100)),
    measured: true,
  });
  expect(items.map(({ label }) => label)).toEqual(expect.arrayContaining(["base system prompt", "read tool schema"]));
  expect(items.filter(({ altered, kind }) => altered || kind === "injected")).toEqual([]);
});

test("a result that is missing from a recognized payload is marked as removed", () => {
  expect(findResult(getItems({ messages: [USER_MESSAGE] }), "read a.ts")).toMatchObject({
    tokens: 0,
    altered: "removed",
  });
});
