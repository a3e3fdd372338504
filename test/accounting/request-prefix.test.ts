import { expect, test } from "vitest";
import { estimateSwitchedTokens, resolvePrefixUsage } from "../../src/accounting/request-prefix.ts";
import { TOOL_SWITCH_ENTRY_TYPE } from "../../src/session/tool-switches.ts";
import { createBranchState } from "../harness/fixtures.ts";
import { SAMPLE_PREFIX_TOKENS } from "../harness/session-builder.ts";
import { startSession } from "./support.ts";

test("a tool switch changes the total until it is reverted, or until a response measures it", () => {
  const session = startSession().addResponse("Done.");
  const getSwitchedTokens = () => {
    const { attribution, pendingToolSwitches } = createBranchState(session);
    return estimateSwitchedTokens(attribution, pendingToolSwitches, [
      { name: "huge", description: "word ".repeat(1000) },
    ]);
  };
  const switchTool = (enabled) =>
    session.entry("custom", { customType: TOOL_SWITCH_ENTRY_TYPE, data: { version: 1, toolNames: ["huge"], enabled } });
  switchTool(false);
  expect(getSwitchedTokens()).toBeCloseTo(-1000, -3);
  switchTool(true);
  expect(getSwitchedTokens()).toBe(0);
  switchTool(false);
  session.addUserMessage("Go on.").tokens -= 1000;
  session.addResponse("Done.");
  expect(getSwitchedTokens()).toBe(0);
  expect(createBranchState(session).attribution.prefix.tokens).toBeCloseTo(SAMPLE_PREFIX_TOKENS - 1000, -1);
});

test.each([
  ["within the estimate's tolerance", 2400, true, 0],
  ["far larger in a resumed session", 7400, true, 7400 - SAMPLE_PREFIX_TOKENS],
  ["far larger than the usage that this process received", 7400, false, 0],
])("the total when the estimate of the prefix is %s", (_name, tokens, isResumed, deltaTokens) => {
  const { attribution } = createBranchState(startSession());
  expect(resolvePrefixUsage(attribution, { tokens, switchedTokens: 0, isResumed }).deltaTokens).toBeCloseTo(
    deltaTokens,
    -1,
  );
});

test("a switched tool is scaled like the other prefix items", () => {
  const { attribution } = createBranchState(startSession());
  const estimate = { tokens: SAMPLE_PREFIX_TOKENS / 1.25 - 400, switchedTokens: -400, isResumed: false };
  expect(resolvePrefixUsage(attribution, estimate).deltaTokens).toBeCloseTo(-500, -1);
});
