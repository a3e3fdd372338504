import { expect, test } from "vitest";
import { findUsageSpikes, formatSpikeCause } from "../../src/inspector/usage-spikes.ts";
import { createBranchState, createReadExchange, generateSource } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

function getSpikeCauses(exchanges, unexplainedTokens = 0) {
  const session = new SessionBuilder().addUserMessage("Go.").addResponse("", exchanges);
  session.tokens += unexplainedTokens;
  const { requests } = createBranchState(session.addResponse("Done."));
  return findUsageSpikes(requests, 200_000).map(({ requestIndex, tokens }) =>
    formatSpikeCause(requests[requestIndex], tokens),
  );
}

test("a single large result is named as the cause", () => {
  expect(getSpikeCauses([createReadExchange("big.ts", generateSource(900))])).toEqual(["read big.ts"]);
});

test("a parallel batch lists each call with its own tokens", () => {
  const exchanges = [300, 400, 200].map((lineCount) =>
    createReadExchange(`${lineCount}.ts`, generateSource(lineCount)),
  );
  expect(getSpikeCauses(exchanges)).toEqual([
    expect.stringMatching(/^3 parallel calls: read 400\.ts ~[\d.]+k, read 300\.ts ~[\d.]+k, read 200\.ts ~[\d.]+k$/),
  ]);
});

test("growth that the new messages do not explain is not attributed to them", () => {
  const exchanges = [createReadExchange("small.ts", generateSource(5))];
  expect(getSpikeCauses(exchanges)).toEqual([]);
  expect(getSpikeCauses(exchanges, 9000)).toEqual(["a change to the prompt, the tools or earlier messages"]);
});
