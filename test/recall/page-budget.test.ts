import { expect, test } from "vitest";
import { computePageTokens } from "../../src/recall/page-budget.ts";

test.each([
  ["an empty 1M window", 1_000_000, 983_616, 5000, 1, 20_000],
  ["a half-full 64k window", 64_000, 47_616, 31_616, 1, 8000],
  ["four parallel calls", 64_000, 47_616, 31_616, 4, 2000],
  ["a 32k window just below pi's limit", 32_000, 15_616, 15_500, 2, 500],
  ["a nearly full window without auto-compaction", 32_000, undefined, 31_000, 1, 500],
  ["a model without a window", 0, undefined, 50_000, 1, 4000],
])("the page size for %s", (_situation, contextWindow, compactAbove, tokens, callCount, expected) => {
  expect(computePageTokens({ contextWindow, compactAbove, tokens }, callCount)).toBe(expected);
});
