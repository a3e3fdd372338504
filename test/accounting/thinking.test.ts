import { expect, test } from "vitest";
import { estimateThinkingLoss, getResponseBinding, getThinkingBinding } from "../../src/accounting/thinking.ts";
import { createBranchState } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

test.each([
  ["rejected", "claude-opus-5-5"],
  ["rejected", "claude-sonnet-5-5-20260901"],
  ["rejected", "claude-haiku-5-5@20260901"],
  ["rejected", "anthropic/claude-fable-5.1:batch"],
  ["rejected", "us.anthropic.claude-mythos-5-2-v1:0"],
  ["rejected", "Claude 5.5 Opus"],
  ["rejected", "claude-opus-6"],
  ["rejected", "~anthropic/claude-sonnet-latest"],
  ["none", "claude-opus-5"],
  ["none", "claude-opus-5-20260601"],
  ["none", "claude-fable-5"],
  ["none", "claude-3-7-sonnet-20250219"],
  ["none", "global.anthropic.claude-sonnet-4-5-20250929-v1:0"],
  ["dropped", "gpt-6.2-sol"],
  ["dropped", "us.openai.gpt-6.3-astra"],
  ["dropped", "~openai/gpt-sol-latest"],
  ["none", "gpt-6.1-terra"],
  ["none", "gpt-4o"],
  ["none", "openai.gpt-oss-120b-1:0"],
  ["none", "kimi-k2.5"],
  ["none", "MiniMax-M3"],
])("the binding is %s for %s on every API", (expected, id) => {
  for (const api of ["anthropic-messages", "bedrock-converse-stream", "openai-completions"])
    expect(getThinkingBinding({ api, provider: "gateway", id })).toBe(expected);
});

test.each([
  ["rejected", "anthropic-messages", "proxy", "team-default"],
  ["rejected", "bedrock-converse-stream", "amazon-bedrock", "arn:aws:bedrock:eu-west-1:1:inference-profile/ab12"],
  ["none", "anthropic-messages", "vercel-ai-gateway", "upstage/solar-pro"],
  ["none", "openai-completions", "proxy", "team-default"],
])("the binding is %s for an unknown id on %s from %s", (expected, api, provider, id) => {
  expect(getThinkingBinding({ api, provider, id })).toBe(expected);
});

test("the model that a response names takes precedence over an alias", () => {
  const response = { api: "openai-completions", provider: "proxy", model: "auto", responseModel: "claude-opus-5-5" };
  expect(getResponseBinding(response)).toBe("rejected");
});

test("a loss excludes thinking that is unbound or already lost", () => {
  const session = new SessionBuilder().addUserMessage("Go.");
  const addThinking = (model) => session.addResponse("Done.", [], { thinking: "Check the totals.", with: { model } });
  addThinking("claude-opus-5-5");
  session.entry("custom", { customType: "context-keeper:tools", data: { version: 1, toolNames: [], enabled: true } });
  for (const model of ["claude-opus-5-5", "claude-opus-4-8", "claude-opus-5-5"]) addThinking(model);
  const branch = createBranchState(session);
  expect(estimateThinkingLoss(branch.entries, branch.getParts()).responseCount).toBe(2);
});
