import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sumTokens } from "../../src/accounting/allocation.ts";
import { isPrefixItem } from "../../src/accounting/items.ts";
import {
  createBashExchange,
  createBranchState,
  createPngBlock,
  createReadExchange,
  generateSource,
  getBreakdownItems,
  NO_USAGE,
  REQUEST_PREFIX,
} from "../harness/fixtures.ts";
import { SAMPLE_PREFIX_TOKENS } from "../harness/session-builder.ts";
import { addPruneEntry, countResultTokens, findResult, startSession } from "./support.ts";

const RESULT_TOKENS = countResultTokens(generateSource(100));
const getItems = (session, options) => getBreakdownItems(createBranchState(session), options);
const sumPrefixTokens = (items) => sumTokens(items.filter(isPrefixItem));

test("unexplained growth of the prompt becomes an unattributed item", () => {
  const session = startSession().addResponse("Done.").addUserMessage("Thanks, go on.");
  session.tokens += 3000;
  const { kind, tokens } = getItems(session.addResponse("Sure.")).at(-1);
  expect([kind, tokens > 1500]).toEqual(["unattributed", true]);
});

test("an unexplained decrease of the prompt reduces only the oldest results", () => {
  const session = startSession();
  for (const path of ["b.ts", "c.ts", "d.ts"]) session.addResponse("", [createReadExchange(path)]);
  session.addResponse("Done.").addUserMessage("Go on.").tokens -= 2 * RESULT_TOKENS - 100;
  const items = getItems(session.addResponse("", [createReadExchange("e.ts")]).addResponse("Done."));
  expect(items.filter(({ kind }) => kind === "toolResult")).toMatchObject([
    { tokens: 0, measured: false },
    { tokens: expect.closeTo(100, -2), measured: false },
    ...new Array(3).fill({ tokens: RESULT_TOKENS, measured: true }),
  ]);
  expect(sumPrefixTokens(items)).toBeCloseTo(SAMPLE_PREFIX_TOKENS, -2);
  expect(sumTokens(items)).toBe(session.tokens);
});

test("a session that is resumed with more tools counts them in full, and keeps its measured counts", () => {
  const session = startSession().addResponse("Done.");
  const addedTools = Array.from({ length: 20 }, (_, index) => ({
    name: `tool${index}`,
    description: "word ".repeat(250),
  }));
  const items = getItems(session, { prefix: { ...REQUEST_PREFIX, tools: addedTools } });
  expect(sumPrefixTokens(items)).toBeGreaterThan(SAMPLE_PREFIX_TOKENS + 20 * 230);
  expect(sumTokens(items) - sumPrefixTokens(items)).toBeCloseTo(session.tokens - SAMPLE_PREFIX_TOKENS, -1);
  expect(findResult(items, "read a.ts")).toMatchObject({ tokens: RESULT_TOKENS, measured: true });
});

test.each([
  ["the measured prefix", 400, SAMPLE_PREFIX_TOKENS + 400],
  ["an estimate if the measured prefix is implausible", 50_000, expect.closeTo(SAMPLE_PREFIX_TOKENS, -3)],
])("after a compaction, the prompt and tools have %s", (_name, extraTokens, expectedTokens) => {
  const session = startSession().addResponse("Done.");
  for (const { message } of session.entries) if (message.usage) message.usage.input += extraTokens;
  session.entry("compaction", { summary: "The cart was fixed.", firstKeptEntryId: session.entries.at(-1).id });
  const tokens = sumPrefixTokens(getItems(session));
  expect(Math.round(tokens / 10) * 10).toEqual(expectedTokens);
});

test("messages without content are counted as empty", () => {
  const session = startSession()
    .message({ role: "user" }, 0)
    .message({ role: "toolResult", toolCallId: "x" }, 0)
    .message({ role: "assistant" }, 0);
  const branch = createBranchState(session);
  expect(sumTokens(getBreakdownItems(branch))).toBe(branch.attribution.total);
});

const getKeys = (session) =>
  createBranchState(session)
    .getParts()
    .flatMap(({ key }) => key ?? []);
const STEPS = {
  user: (session, text) => session.addUserMessage(text),
  read: (session, text) => session.addResponse("", [createReadExchange("a.ts", text)]),
  parallel: (session, text) =>
    session.addResponse(text, [createReadExchange("a.ts", text), createBashExchange("ls", "")]),
  thinking: (session, text) => session.addResponse("So.", [], { thinking: text }),
  boundThinking: (session, text) =>
    session.addResponse("So.", [], { thinking: text, with: { model: "claude-opus-5-5" } }),
  noUsage: (session, text) =>
    session.addResponse(text, [createReadExchange("b.ts", text)], { thinking: text, with: NO_USAGE }),
  aborted: (session, text) => session.addResponse(text, [], { with: { stopReason: "aborted" } }),
  image: (session) => session.message({ role: "user", content: [createPngBlock(900, 900)] }, 700),
  compaction: (session, summary) =>
    session.entry("compaction", {
      summary,
      firstKeptEntryId: session.entries[summary.length % session.entries.length].id,
    }),
  contextEdit: (session, text) =>
    session.entry("context_edit", {
      targetId: session.entries[text.length % session.entries.length].id,
      replacement: null,
    }),
  prune: (session) =>
    addPruneEntry(session, { prune: Object.fromEntries(getKeys(session).map((key) => [key, "[pruned]"])) }),
  restore: (session) => addPruneEntry(session, { restore: getKeys(session) }),
};

test("for any usage, item counts are non-negative integers whose sum is the total", async () => {
  const stepArbitrary = fc.record({
    kind: fc.constantFrom(...Object.keys(STEPS)),
    lineCount: fc.nat(40),
    driftTokens: fc.oneof({ weight: 4, arbitrary: fc.constant(0) }, fc.integer({ min: -6000, max: 6000 })),
  });
  const property = fc.property(fc.array(stepArbitrary, { maxLength: 25, size: "max" }), (steps) => {
    const session = startSession();
    for (const { kind, lineCount, driftTokens } of steps) {
      session.tokens = Math.max(1, session.tokens + driftTokens);
      STEPS[kind](session, generateSource(lineCount));
    }
    const branch = createBranchState(session);
    const items = getBreakdownItems(branch, { prefix: { prompt: "Be careful. ".repeat(400), tools: [] } });
    expect(items.filter(({ tokens }) => !Number.isInteger(tokens) || tokens < 0)).toEqual([]);
    if (branch.attribution.lastMeasuredResponse) expect(sumTokens(items)).toBe(branch.attribution.total);
  });
  await fc.assert(property, { seed: 3, numRuns: 100 });
});
