import { expect, test } from "vitest";
import { sumTokens } from "../../src/accounting/allocation.ts";
import { createBashExchange, createBranchState, createReadExchange, generateSource } from "../harness/fixtures.ts";
import { countSampleTokens, SessionBuilder } from "../harness/session-builder.ts";
import { addPruneEntry, findResult, startSession } from "./support.ts";

const getParts = (session) => createBranchState(session).getParts();
const addCompaction = (session, firstKeptEntry) =>
  session.entry("compaction", { summary: "The cart was fixed.", firstKeptEntryId: firstKeptEntry.id });

test("a compaction removes the earlier messages, and the total is not measured until the next response", () => {
  const session = startSession().addResponse("Done.").addUserMessage("Next.");
  const firstKeptEntry = session.entries.at(-1);
  addCompaction(session.addResponse("", [createReadExchange("kept.ts")]), firstKeptEntry);
  const branch = createBranchState(session);
  expect(branch.attribution.lastMeasuredResponse).toBeUndefined();
  expect(branch.getParts().map(({ label }) => label)).toEqual([
    "compaction summary",
    "you: Next.",
    "read kept.ts",
    "read kept.ts",
  ]);
});

test("a compaction that keeps compacted messages restores them with their counts and their current prune state", () => {
  const session = startSession();
  session.addResponse("", [createReadExchange("b.ts"), createReadExchange("c.ts")]).addResponse("Done.");
  const [measured, restored, pruned] = getParts(session).filter(({ kind }) => kind === "toolResult");
  addPruneEntry(session, { prune: { [restored.key]: "[pruned]", [pruned.key]: "[pruned]" } });
  addCompaction(session, session.addUserMessage("Next.").entries.at(-1));
  addPruneEntry(session, { restore: [restored.key] });
  addCompaction(session, session.entries[0]);
  const parts = getParts(session);
  expect(parts.filter(({ kind }) => kind === "summary")).toHaveLength(1);
  expect(parts.filter(({ kind }) => kind === "toolResult")).toMatchObject([
    { tokens: measured.tokens, measured: true },
    { tokens: restored.tokens, pruned: undefined },
    { tokens: expect.closeTo(14, -1), pruned: { original: { tokens: pruned.tokens } } },
  ]);
});

test("a context edit of pi 1.x replaces the message's tokens", () => {
  const session = startSession();
  const targetId = session.entries.at(-1).id;
  const replacement = { content: [{ type: "text", text: "gone" }] };
  session.addResponse("Done.").entry("context_edit", { targetId, replacement });
  const savedTokens = session.tokens - createBranchState(session).attribution.total;
  expect(savedTokens).toBeCloseTo(countSampleTokens(generateSource(100)), -1);
});

test("thinking that a prune invalidates counts 0 tokens, until a restore before the next request", () => {
  const options = { thinking: generateSource(50, "idea"), with: { model: "claude-opus-5-5" } };
  const session = new SessionBuilder().addUserMessage("Go.").addResponse("", [createReadExchange("a.ts")], options);
  const parts = getParts(session.addResponse("Done.", [], options));
  const [earlierThinking, laterThinking] = parts.filter(({ kind }) => kind === "thinking");
  const { key, tokens } = findResult(parts, "read a.ts");
  addPruneEntry(session, { prune: { [key]: "[pruned]" } });
  const branch = createBranchState(session);
  expect(sumTokens(branch.getParts().filter(({ kind }) => kind === "thinking"))).toBe(earlierThinking.tokens);
  expect(session.tokens - branch.attribution.total).toBeCloseTo(tokens + laterThinking.tokens, -2);
  addPruneEntry(session, { restore: [key] });
  expect(createBranchState(session).attribution.total).toBe(session.tokens);
});

test("parallel results with empty ids get their own calls and keys", () => {
  const session = new SessionBuilder().addResponse("", [createReadExchange("a.ts"), createReadExchange("b.ts")]);
  const [response, ...results] = session.entries.map(({ message }) => message);
  for (const call of response.content) call.id = "";
  for (const result of results) Object.assign(result, { toolCallId: "", timestamp: 1 });
  const parts = getParts(session).slice(2);
  expect(parts.map(({ label }) => label)).toEqual(["read a.ts", "read b.ts"]);
  expect(parts[0].key).not.toBe(parts[1].key);
});

test("a request lists every result of a parallel batch", () => {
  const session = startSession().addResponse("", [createReadExchange("b.ts"), createReadExchange("c.ts")]);
  const { addedParts } = createBranchState(session.addResponse("Done.")).requests.at(-1);
  expect(addedParts.filter(({ kind }) => kind === "toolResult").map(({ label }) => label)).toEqual([
    "read b.ts",
    "read c.ts",
  ]);
});

test("parts have short labels, and `!!` output is excluded", () => {
  const session = new SessionBuilder()
    .addUserMessage("Go.")
    .addResponse("", [
      createBashExchange("cd '/a b' && npm run check 2>&1 | tail -20"),
      createReadExchange("/home/dev/shop/src/cart.ts"),
    ])
    .message({ role: "bashExecution", command: "git status", output: "clean" }, 9)
    .message({ role: "bashExecution", command: "cat .env", output: "secret", excludeFromContext: true }, 0);
  const labels = new Set(getParts(session).map(({ label }) => label));
  expect([...labels]).toEqual(["you: Go.", "bash npm run check", "read src/cart.ts", "!git status"]);
});
