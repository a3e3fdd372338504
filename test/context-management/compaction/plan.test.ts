import { describe, expect, test } from "vitest";
import { planCompaction } from "../../../src/context-management/compaction/plan.ts";
import { planUndo } from "../../../src/context-management/compaction/undo.ts";
import { createBashExchange, createReadExchange, createWriteExchange, generateSource } from "../../harness/fixtures.ts";
import { createPlanInput, createSession } from "./support.ts";

/** Adds requests of about 1,500 tokens each until the context has `tokens`. */
function growSession(session, tokens, { isUsed = true } = {}) {
  while (session.tokens < tokens) {
    const name = `file${session.entries.length}`;
    session.addResponse("", [createReadExchange(`${name}.ts`, generateSource(110, name))]);
  }
  return isUsed ? session.addResponse("", [createWriteExchange("notes.md", "done")]) : session;
}
const plan = (session, trigger = "budget", overrides = {}) =>
  planCompaction(createPlanInput(session, overrides), trigger);
function commit(session, { draft, tokensAfter }) {
  session.entry("compaction", draft);
  session.tokens = tokensAfter;
  return session;
}

describe("below pi's limit", () => {
  test("it acts from the budget on, in one large step that keeps the last 20 requests", () => {
    expect(plan(growSession(createSession(), 95_000))).toEqual({ skipReason: "belowBudget" });
    const { tailRequestCount, tokensAfter } = plan(growSession(createSession(), 100_000));
    expect(tailRequestCount).toBe(20);
    expect(tokensAfter).toBeLessThan(60_000);
  });

  test("material that no edit or answer has used stays, up to twice the budget", () => {
    const session = growSession(createSession(), 195_000, { isUsed: false });
    expect(plan(session)).toEqual({ skipReason: "nothingToRemove" });
    expect(plan(growSession(session, 201_000, { isUsed: false })).tailRequestCount).toBe(20);
    expect(
      plan(growSession(createSession(), 110_000, { isUsed: false }).addResponse("Found it.")).tailRequestCount,
    ).toBe(20);
  });

  test("an expensive cache rebuild waits until the cache is cold", () => {
    const session = growSession(createSession(), 100_000);
    const model = { cost: { input: 10, cacheRead: 0.25, cacheWrite: 12.5 } };
    expect(plan(session, "budget", { model })).toEqual({ skipReason: "rebuildNotRepaid" });
    expect(plan(session, "budget", { model, isCacheCold: true })).toHaveProperty("draft");
    expect(plan(session, "budget", { model: { cost: { input: 0, cacheRead: 0, cacheWrite: 0 } } })).toHaveProperty(
      "draft",
    );
  });

  test("a second compaction waits for new content, and keeps more if the model kept fetching removed content", () => {
    const createCompacted = () => {
      const session = growSession(createSession(), 100_000);
      return commit(session, plan(session));
    };
    expect(plan(createCompacted())).toHaveProperty("skipReason");
    expect(plan(growSession(createCompacted(), 100_000)).tailRequestCount).toBe(20);

    const refetching = createCompacted();
    for (let index = 0; index < 14; index++)
      refetching.addResponse("", [{ name: "context_recall", args: { query: `name${index}` }, result: "hit" }]);
    expect(plan(growSession(refetching, 100_000))).toEqual({ skipReason: "belowBudget" });
    expect(plan(growSession(refetching, 150_000)).tailRequestCount).toBe(30);
  });
});

describe("at pi's limit", () => {
  const createWindow = (contextWindow) => ({ contextWindow, limitTokens: contextWindow - 16_384 });

  test.each([32_000, 64_000, 200_000])(
    "a %d window is compacted to well below its limit, and the tail starts at a response",
    (contextWindow) => {
      const window = createWindow(contextWindow);
      const session = growSession(createSession(), window.limitTokens, { isUsed: false });
      const { tokensAfter, draft } = plan(session, "threshold", window);
      expect(tokensAfter).toBeLessThan(window.limitTokens * 0.72);
      expect(session.entries.find(({ id }) => id === draft.firstKeptEntryId).message.role).toBe("assistant");
    },
  );

  test("unseen parallel results stay if the window holds them, and are excerpted if it does not", () => {
    const addResults = (count) =>
      growSession(createSession(), 20_000).addResponse(
        "",
        Array.from({ length: count }, (_, index) =>
          createBashExchange(`./report ${index}`, generateSource(700, `report${index}_`)),
        ),
      );
    expect(plan(addResults(3), "threshold", createWindow(64_000)).tailParts).toHaveLength(6);
    const { draft, tokensAfter } = plan(addResults(7), "overflow", createWindow(64_000));
    expect([draft.firstKeptEntryId, tokensAfter < 30_000]).toEqual([null, true]);
    expect(draft.summary).toContain("const report6_0 =");
  });
});

test("five compactions rebuild the summary from the originals, and carry a model's summary once", () => {
  const session = growSession(createSession(createWriteExchange("first.ts", "export const first = 1;")), 30_000);
  session.entry("compaction", {
    summary: "The SQL must use CTEs.",
    firstKeptEntryId: session.entries.at(-2).id,
    tokensBefore: 30_000,
  });
  for (let count = 0; count < 5; count++) commit(growSession(session, 100_000), plan(session, "command"));
  const { summary } = session.entries.at(-1);
  for (const text of ["Fix the cart.", "The SQL must use CTEs.", "# User messages"])
    expect(summary.split(text)).toHaveLength(2);
  expect(summary).toContain("first.ts");
});

test("an undo repeats the compaction before the latest, or keeps everything", () => {
  const session = growSession(createSession(), 100_000);
  expect(planUndo(session.entries, session.tokens)).toBeUndefined();
  const first = plan(session);
  commit(growSession(commit(session, first), 100_000), plan(session));
  const { draft } = planUndo(session.entries, session.tokens);
  expect(draft).toMatchObject({ summary: first.draft.summary, firstKeptEntryId: first.draft.firstKeptEntryId });
  session.entry("compaction", draft);
  expect(planUndo(session.entries, session.tokens).draft.firstKeptEntryId).toBe(session.entries[0].id);
});

test("an early compaction does not reverse an undo", () => {
  const session = growSession(createSession(), 190_000);
  const tokensBefore = session.tokens;
  commit(session, plan(session)).entry("compaction", planUndo(session.entries, session.tokens).draft);
  session.tokens = tokensBefore;
  expect(plan(session, "budget", { isCacheCold: true })).toEqual({ skipReason: "belowBudget" });
});
