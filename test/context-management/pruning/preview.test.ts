import { expect, test } from "vitest";
import { estimateImpact } from "../../../src/context-management/pruning/impact.ts";
import { findPruneCandidates, sumSavedTokens } from "../../../src/context-management/pruning/plan.ts";
import { formatPreview } from "../../../src/context-management/pruning/preview.ts";
import { createBranchState, createReadExchange } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";

const RATES = { input: 100, cacheRead: 10, cacheWrite: 110 };

async function createPreview({ modelId = "claude-sonnet-4-5", model = {}, isIdle = false }) {
  const options = { thinking: "Compare both files first.", with: { model: modelId } };
  const session = new SessionBuilder().addUserMessage("Go.");
  for (const path of ["a.ts", "a.ts", "b.ts"]) session.addResponse("", [createReadExchange(path)], options);
  session.addResponse("Done.", [], options);
  if (!isIdle) session.entries.at(-1).timestamp = new Date().toISOString();
  const branch = createBranchState(session);
  const candidates = await findPruneCandidates(branch, { keepRecentTokens: 1000, isSkillPath: () => false });
  const change = { parts: candidates.map(({ part }) => part), deltaTokens: -sumSavedTokens(candidates) };
  const contextTokens = session.tokens;
  return formatPreview(candidates, estimateImpact(branch, change, { model, contextTokens }), contextTokens);
}
const getCost = async (cost) => Number(/\$([\d.]+)/.exec(await createPreview({ model: { cost } }))[1]);

test("lists the savings by reason and by label", async () => {
  expect(await createPreview({})).toMatch(
    /^Pruning 2 items frees .*\n.*superseded.*\(1\)\n.*other old.*\(1\)\nLargest:\n.*read a\.ts ×2\n.*\nOne-time cost: .* tokens\.$/,
  );
});

test("uses the rates of the tier that the pruned prompt is in", async () => {
  const createTier = (inputTokensAbove) => ({ inputTokensAbove, input: 700, cacheRead: 70, cacheWrite: 770 });
  const baseCost = await getCost(RATES);
  expect((await getCost({ ...RATES, tiers: [createTier(1000)] })) / baseCost).toBeCloseTo(7, 0);
  expect(await getCost({ ...RATES, tiers: [createTier(5000)] })).toBe(baseCost);
});

test("states that an expired cache makes the rebuild free", async () => {
  expect(await createPreview({ isIdle: true })).toContain("No extra cost");
});

test.each(["claude-opus-5-5", "gpt-6.2-sol"])("states the thinking that %s loses", async (modelId) => {
  expect(await createPreview({ modelId })).toContain("loses its thinking from 3 earlier responses");
});
