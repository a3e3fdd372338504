import { expect, test } from "vitest";
import { sumRecordedCost } from "../../src/accounting/recorded-cost.ts";

test("the cost includes responses, tool results, summaries and cache refreshes, and ignores missing values", () => {
  const withCost = (total) => ({ usage: { cost: { total } } });
  const entries = [
    { type: "message", message: { role: "assistant", ...withCost(1) } },
    { type: "message", message: { role: "toolResult", ...withCost(2) } },
    { type: "compaction", ...withCost(4) },
    { type: "usage", ...withCost(8) },
    { type: "message", message: { role: "assistant", ...withCost(null) } },
    { type: "message", message: { role: "user" } },
  ];
  expect(sumRecordedCost(entries as never)).toBe(15);
});
