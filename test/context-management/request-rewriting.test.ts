import { expect, test } from "vitest";
import { removeInvalidThinking } from "../../src/context-management/request-rewriting.ts";
import { createReadExchange } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

test.each([
  ["anthropic/claude-opus-5.5", ["toolCall"], undefined],
  ["anthropic/claude-opus-4.8", ["thinking", "toolCall"], "signed"],
  ["openai/gpt-6.2-sol", ["thinking", "toolCall"], "signed"],
  ["google/gemini-3-pro", ["thinking", "toolCall"], "signed"],
])("after a compaction, a response of %s keeps the blocks %j", (model, expectedTypes, expectedSignature) => {
  const session = new SessionBuilder()
    .addUserMessage("Go.")
    .addResponse("", [createReadExchange("a.ts")], { thinking: "Read it first.", with: { model } });
  session.entry("compaction", { summary: "Summary.", firstKeptEntryId: session.entries[1].id });
  const response = structuredClone(session.entries[1].message);
  response.content[1].thoughtSignature = "signed";
  removeInvalidThinking([response], session.entries);
  expect(response.content.map(({ type }) => type)).toEqual(expectedTypes);
  expect(response.content.at(-1).thoughtSignature).toBe(expectedSignature);
});
