import { expect, test } from "vitest";
import { buildUsageGrid, computeSegments, formatRemainingTokens } from "../../src/inspector/totals.ts";

test.each([
  [30_000, [15, 25, 10]],
  [90_000, [45, 0, 5]],
])("with %i of 100k tokens, the grid's used, available and buffer blocks are %j", (tokens, expected) => {
  const usage = { tokens, contextWindow: 100_000, compactAbove: 80_000 };
  const grid = buildUsageGrid(computeSegments([{ category: "messages", tokens }], usage));
  const countBlocks = (segment) => grid.filter((block) => block === segment).length;
  expect(["messages", "available", "buffer"].map(countBlocks)).toEqual(expected);
});

test.each([
  [{}, 100_000, "130,000 safe tokens left; auto-compaction runs between 100k and 180k"],
  [{ exact: false }, undefined, "~130,000 safe tokens left before auto-compaction"],
  [{ compactAbove: 60_000 }, 100_000, "10,000 safe tokens left before auto-compaction"],
  [{ tokens: 190_000 }, 100_000, "Compaction threshold reached: 10,000 tokens over 180k"],
  [{ compactAbove: undefined }, undefined, "150,000 safe tokens left; auto-compaction is off"],
  [
    { compactAbove: undefined, tokens: 210_000 },
    undefined,
    "10,000 tokens over the window size; auto-compaction is off",
  ],
  [{ contextWindow: 0 }, undefined, "The window size is unknown"],
])("usage %j with budget %s reads %j", (fields, budgetTokens, expected) => {
  const usage = { tokens: 50_000, exact: true, contextWindow: 200_000, compactAbove: 180_000, ...fields };
  expect(formatRemainingTokens(usage, budgetTokens)).toBe(expected);
});
