import { describe, expect, test } from "vitest";
import { sumTokens } from "../../src/accounting/allocation.ts";
import { createBranchState, createReadExchange, generateSource, NO_USAGE } from "../harness/fixtures.ts";
import { createSampleSession } from "../harness/sample-session.ts";
import { countSampleTokens, SessionBuilder } from "../harness/session-builder.ts";
import { addPruneEntry, countResultTokens, findResult, getRelativeError, startSession } from "./support.ts";

const getParts = (session) => createBranchState(session).getParts();
const getThinkingTokens = (session) => sumTokens(getParts(session).filter(({ kind }) => kind === "thinking"));
const MEASURED_RESULT = { tokens: countResultTokens(generateSource(100)), measured: true };

function expectNextResultIsMeasured(session) {
  session.addResponse("", [createReadExchange("z.ts")]).addResponse("Done.");
  expect(findResult(getParts(session), "read z.ts")).toMatchObject(MEASURED_RESULT);
}

describe("measured counts", () => {
  test("a result gets the growth of the prompt, and a response gets its output count", () => {
    const session = startSession().addResponse("Done.");
    const branch = createBranchState(session);
    expect(findResult(branch.getParts(), "read a.ts")).toMatchObject(MEASURED_RESULT);
    expect(branch.getParts().at(-1)).toMatchObject({
      tokens: session.entries.at(-1).message.usage.output,
      measured: true,
    });
    expect(branch.attribution).toMatchObject({ total: session.tokens, exact: true });
  });

  test("parallel results share their measured sum, and each is marked as an estimate", () => {
    const texts = [generateSource(20), `${generateSource(20)}\n`.repeat(15)];
    const exchanges = texts.map((text, index) => createReadExchange(`${index}.ts`, text));
    const parts = getParts(startSession().addResponse("", exchanges).addResponse("Done."));
    const results = [findResult(parts, "read 0.ts"), findResult(parts, "read 1.ts")];
    expect(sumTokens(results)).toBe(countResultTokens(texts[0]) + countResultTokens(texts[1]));
    for (const [index, { tokens, measured }] of results.entries())
      expect([getRelativeError(tokens, countResultTokens(texts[index])) < 0.05, measured]).toEqual([true, false]);
  });

  test("estimates are calibrated on the session's usage", () => {
    const session = new SessionBuilder().addUserMessage("Go on.");
    const getExtraTokens = (text) => Math.round(0.5 * countSampleTokens(text));
    for (const text of [20, 200, 5, 90, 300, 40, 150, 120].map((lineCount) => generateSource(lineCount)))
      session.addResponse("", [createReadExchange("last.ts", text)]).tokens += getExtraTokens(text);
    const { tokens, measured } = getParts(session).at(-1);
    const expectedTokens = countResultTokens(generateSource(120)) + getExtraTokens(generateSource(120));
    expect([getRelativeError(tokens, expectedTokens) < 0.05, measured]).toEqual([true, false]);
  });

  test("without any usage, the estimates use the model family's tokenizer", () => {
    const [gptTokens, claudeTokens] = ["gpt-5.5", "claude-sonnet-4-5"].map((model) => {
      const session = new SessionBuilder().addUserMessage(generateSource(100));
      return getParts(session.addResponse("Done.", [], { with: { ...NO_USAGE, model } }))[0].tokens;
    });
    expect(claudeTokens).toBeGreaterThan(1.15 * gptTokens);
  });
});

describe("thinking", () => {
  const thinking = generateSource(80, "idea");

  test("counts until the provider drops it", () => {
    const createSession = () => startSession().addResponse("Done.", [], { thinking }).addUserMessage("More.");
    expect(getThinkingTokens(createSession().addResponse("Yes."))).toBeCloseTo(countSampleTokens(thinking), -1);
    const session = createSession();
    session.tokens -= countSampleTokens(thinking);
    expect(getThinkingTokens(session.addResponse("Yes."))).toBe(0);
    expect(findResult(getParts(session), "read a.ts")).toMatchObject(MEASURED_RESULT);
  });

  test("an overestimated result is not mistaken for a drop, so the real drop is found later", () => {
    const shortThinking = generateSource(5, "idea");
    const session = startSession().addResponse("", [createReadExchange("b.ts")], { thinking });
    session.addResponse("", [createReadExchange("c.ts")], { thinking: shortThinking }).tokens -= 150;
    session.addResponse("Done.");
    const thinkingTokens = countSampleTokens(`${thinking} ${shortThinking}`);
    expect(getThinkingTokens(session)).toBeCloseTo(thinkingTokens, -2);
    session.addUserMessage("More.").tokens -= thinkingTokens;
    expect(getThinkingTokens(session.addResponse("Yes."))).toBe(0);
  });

  test("a provider that never resends thinking is recognized even where the thinking is short", () => {
    const session = startSession();
    for (const text of [thinking, "Read the next file."])
      session.addResponse("", [createReadExchange("b.ts")], { thinking: text }).tokens -= countSampleTokens(text);
    expect(getThinkingTokens(session.addResponse("Done."))).toBe(0);
  });

  test("hidden reasoning is not assigned to the reply", () => {
    const session = startSession();
    const usage = { input: session.tokens, output: 900, cacheRead: 0, cacheWrite: 0 };
    const [hidden, reply] = getParts(session.addResponse("Done.", [], { with: { usage } })).slice(-2);
    expect([hidden.kind, hidden.tokens + reply.tokens, reply.tokens < 10]).toEqual(["thinking", 900, true]);
  });
});

describe("usage that does not measure the new messages", () => {
  test("growth of the prompt between runs is not assigned to the user's message", () => {
    const session = startSession().addResponse("Done.").addUserMessage("Thanks, go on.");
    session.tokens += 3000;
    const branch = createBranchState(session.addResponse("Sure."));
    expect(branch.getParts().findLast(({ kind }) => kind === "user")).toMatchObject({
      tokens: expect.closeTo(8, -1),
      measured: false,
    });
    expect(branch.attribution.addedTokens).toBeCloseTo(3000, -1);
    expectNextResultIsMeasured(session);
  });

  test("a model with another tokenizer rescales the earlier counts", () => {
    const session = createSampleSession(30_000).addUserMessage("Go on.");
    session.tokens = Math.round(session.tokens * 1.3);
    const getResults = () => getParts(session).filter(({ kind }) => kind === "toolResult");
    const previousTokens = sumTokens(getResults());
    session.addResponse("Sure.", [], { with: { model: "other" } });
    expect(getResults().filter(({ measured }) => measured)).toEqual([]);
    expect(sumTokens(getResults()) / previousTokens).toBeCloseTo(1.3, 1);
  });

  test("a model with the same tokenizer keeps the measured counts", () => {
    const session = startSession().addResponse("Done.").addUserMessage("Go on.");
    session.addResponse("Sure.", [], { with: { model: "other" } });
    expect(findResult(getParts(session), "read a.ts")).toMatchObject(MEASURED_RESULT);
  });

  test.each(["aborted", "error"])("the partial usage of an %s response is ignored", (stopReason) => {
    const session = startSession().addResponse("Done.").addUserMessage("Go on.");
    const previousTokens = session.tokens;
    const usage = { input: 7, output: 3, cacheRead: 0, cacheWrite: 0 };
    session.addResponse(generateSource(200), [], { with: { stopReason, usage } }).tokens = previousTokens;
    expect(createBranchState(session).attribution.total).toBeCloseTo(previousTokens, -1);
    expectNextResultIsMeasured(session.addUserMessage("Again."));
  });

  test("a response without usage keeps the total, and the results around it are estimates", () => {
    const session = startSession().addResponse("", [createReadExchange("b.ts")], { with: NO_USAGE });
    expect(getRelativeError(createBranchState(session).attribution.total, session.tokens)).toBeLessThan(0.15);
    const results = getParts(session.addResponse("Done.")).filter(({ kind }) => kind === "toolResult");
    expect(results.map(({ measured }) => measured)).toEqual([false, false]);
  });

  test("the response to a request that was sent before a prune does not revert it", () => {
    const session = startSession().addResponse("Done.").addUserMessage("Go on.");
    const { key, tokens } = findResult(getParts(session), "read a.ts");
    const timestamp = Date.parse(session.entries.at(-1).timestamp);
    addPruneEntry(session, { prune: { [key]: "[pruned]" } });
    const branch = createBranchState(session.addResponse("Sure.", [], { with: { timestamp } }));
    expect(session.tokens - branch.attribution.total).toBeCloseTo(tokens, -2);
  });

  test("results are measured again after a compaction", () => {
    const session = startSession().addResponse("Done.");
    session.entry("compaction", { summary: "The cart was fixed.", firstKeptEntryId: session.entries.at(-1).id });
    session.tokens = 3000;
    expectNextResultIsMeasured(session.addUserMessage("Go on."));
  });
});
