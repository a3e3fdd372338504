import { expect, test } from "vitest";
import { computeSavings } from "../../src/accounting/savings.ts";
import { createBashExchange, createBranchState, createReadExchange } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { addCompaction } from "../report/support.ts";

const addCustomEntry = (session, type, data) =>
  session.entry("custom", { customType: `context-keeper:${type}`, data: { version: 1, ...data } });

test("recalls are subtracted from the total, and from the compressed result that they fetch", () => {
  const session = new SessionBuilder().addResponse("", [createBashExchange("npm test")]);
  const { message } = session.entries.pop() as never;
  addCustomEntry(session, "original", { id: "000000007", text: "original" });
  addCustomEntry(session, "compression", { originalId: "000000007", savedTokens: 900 });
  session.entry("message", { message });
  const recallStartIndex = session.entries.length;
  for (const args of [{ id: 7 }, { query: "cart" }])
    session.addResponse("", [{ name: "context_recall", args, result: "recalled text" }]);
  const branch = createBranchState(session);
  const { compressions, compressionTokens, recallTokens, netTokens } = computeSavings(branch);
  expect([compressions.length, compressionTokens, netTokens]).toEqual([1, 900, 900 - recallTokens]);
  expect(compressions[0].recalledTokens).toBeGreaterThan(0);
  expect(compressions[0].recalledTokens).toBeLessThan(recallTokens);
  expect(computeSavings(branch, recallStartIndex)).toMatchObject({ compressions: [], netTokens: -recallTokens });
});

test("a prune stays counted after a compaction, and a restore cancels it", () => {
  const createPrunedSession = () => {
    const session = new SessionBuilder().addResponse("", [createReadExchange("a.ts")]).addResponse("Done.");
    const [key] = createBranchState(session)
      .getParts()
      .flatMap((part) => part.key ?? []);
    addCustomEntry(session, "prune", { prune: { [key]: "[pruned]" } });
    return { session, key };
  };
  const [compacted, restored] = [createPrunedSession(), createPrunedSession()];
  addCompaction(compacted.session, 100);
  addCustomEntry(restored.session, "prune", { restore: [restored.key] });
  expect(computeSavings(createBranchState(compacted.session)).pruningTokens).toBeGreaterThan(1000);
  expect(computeSavings(createBranchState(restored.session)).pruningTokens).toBe(0);
});

test("pi's compactions are counted, and a compaction that was undone is not", () => {
  const session = new SessionBuilder().addResponse("", [createReadExchange("a.ts")]).addResponse("Done.");
  addCompaction(session, 1800);
  addCompaction(session.addResponse("Done."), 1750, { method: "extractive", trigger: "command" });
  addCompaction(session, 1800, { method: "undo", trigger: "command" });
  const { compactions, compactionTokens } = computeSavings(createBranchState(session));
  expect(compactions).toMatchObject([{ method: "summary" }]);
  expect(compactionTokens).toBeGreaterThan(1000);
});
