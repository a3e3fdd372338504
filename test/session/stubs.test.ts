import { expect, test } from "vitest";
import { getContentRefs } from "../../src/session/content-refs.ts";
import { applyStubs } from "../../src/session/stubs.ts";

const createResult = (text) => ({
  role: "toolResult",
  toolCallId: "",
  timestamp: 7,
  content: [{ type: "text", text }],
});
const createWrite = (content) => ({ type: "toolCall", id: "", name: "write", arguments: { path: "a.ts", content } });

test("parallel calls and results with equal ids and timestamps are replaced separately", () => {
  const response = { role: "assistant", timestamp: 5, content: [createWrite("first"), createWrite("second")] };
  const messages = [response, createResult("first"), createResult("second")];
  const history = messages.map((message) => ({ message }));
  const keys = messages.flatMap((message, index) => getContentRefs(message, history, index).map(({ key }) => key));
  expect(keys).toEqual(["call:5:", "call:5:#2", "result:7:", "result:7:#2"]);
  applyStubs(messages, new Map([keys[1], keys[2]].map((key) => [key, "stub"])));
  expect(messages).toEqual([
    { ...response, content: [createWrite("first"), createWrite("stub")] },
    createResult("stub"),
    createResult("second"),
  ]);
});

test("a stub replaces one block of a user message, or the output of a ! command", () => {
  const text = { type: "text", text: "See this." };
  const messages = [
    { role: "user", timestamp: 1, content: [text, { type: "image", data: "AAAA" }] },
    { role: "bashExecution", timestamp: 2, command: "ls", output: "a.ts" },
  ];
  applyStubs(messages, new Map(["user:1:1:4", "shell:2:4"].map((key) => [key, "stub"])));
  expect([messages[0].content, messages[1].output]).toEqual([[text, { type: "text", text: "stub" }], "stub"]);
});
