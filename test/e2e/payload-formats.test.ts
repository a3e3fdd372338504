import { expect, test } from "vitest";
import { parsePayload } from "../../src/accounting/payload.ts";
import { createBranchState, generateSource, getBreakdownItems } from "../harness/fixtures.ts";
import { CURRENT_HOST } from "../harness/hosts.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

const PROMPT = "You are a careful assistant. ".repeat(200);
const createTool = (name, argumentName) => ({
  name,
  description: `Runs ${name}.`,
  parameters: { type: "object", properties: { [argumentName]: { type: "string" } }, required: [argumentName] },
});
const GRAMMAR = { type: "grammar", variants: { openai_lark: "start: /.+/" } };
const TOOLS = [createTool("read", "path"), { ...createTool("codemode", "code"), constrainedSampling: GRAMMAR }];
const LATE_TOOL = createTool("ls", "path");
const NATIVE_FEATURES = {
  supportsOpenAIGrammarTools: true,
  supportsMidConvoSystemMessages: true,
  supportsMidConvoToolChanges: true,
  supportsAdditionalTools: true,
};

/** Runs pi's own serializer. The request is never sent, because `onPayload` throws. */
async function serializeRequest(api, compat, apiKey, messages) {
  const { stream } = await import(`${CURRENT_HOST.packages}/pi-ai/dist/api/${api}.js`);
  const model = {
    api,
    compat,
    id: "scripted",
    name: "scripted",
    provider: "scripted",
    baseUrl: "http://127.0.0.1",
    input: ["text"],
    contextWindow: 200_000,
    maxTokens: 8192,
  };
  let payload: unknown;
  const onPayload = (value) => {
    payload = value;
    throw new Error("payload captured");
  };
  const { errorMessage } = await stream(
    model,
    { messages },
    { apiKey, headers: { authorization: "none" }, onPayload },
  ).result();
  expect(errorMessage).toContain("payload captured");
  return payload;
}

test.each([
  ["openai-completions", {}, "none"],
  ["openai-completions", NATIVE_FEATURES, "none"],
  ["openai-responses", {}, "none"],
  ["openai-responses", NATIVE_FEATURES, "none"],
  ["openai-responses", { supportsToolSearch: true, supportsMidConvoSystemMessages: true }, "none"],
  ["anthropic-messages", {}, "none"],
  ["anthropic-messages", NATIVE_FEATURES, "sk-ant-oat-none"],
  ["google-generative-ai", {}, "none"],
  ["google-interactions", {}, "none"],
  ["mistral-conversations", {}, "none"],
  ["pi-messages", {}, "none"],
])("a %s request with %j matches the session", async (api, compat, apiKey) => {
  const exchanges = [
    { name: "codemode", args: { code: generateSource(80, "script") }, result: generateSource(300) },
    { name: "read", args: { path: "a.ts" }, result: generateSource(20) },
  ];
  const session = new SessionBuilder()
    .message({ role: "system", content: "", sections: { preamble: PROMPT }, toolsAdded: TOOLS }, 0)
    .addUserMessage("Fix the cart, and then explain what was wrong with its total.")
    .addResponse("I will read the cart's source and run the script.", exchanges, { with: { api } })
    .message({ role: "system", content: "", toolsAdded: [LATE_TOOL] }, 0);
  const messages = session.entries.map(({ message }) => message);
  const request = parsePayload(await serializeRequest(api, compat, apiKey, messages));
  expect(request.blocks.filter(({ kind }) => kind === "other")).toEqual([]);
  expect(request.blocks.filter(({ kind }) => kind === "result")).toHaveLength(2);

  const prefix = { prompt: "outdated", tools: [createTool("read", "path")] };
  const items = getBreakdownItems(createBranchState(session.addResponse("Done.")), { prefix, request });
  const { systemPrompt, toolSchema, toolResult } = Object.groupBy(items, ({ kind }) => kind);
  expect(items.filter(({ altered, kind }) => altered || kind === "injected")).toEqual([]);
  expect(toolResult[0].tokens).toBeGreaterThan(3000);
  expect(systemPrompt[0].content).toContain(PROMPT.trim());
  expect(toolSchema.map(({ toolName }) => toolName)).toEqual(["read", "codemode", "ls"]);
});
