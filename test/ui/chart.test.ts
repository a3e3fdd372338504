import { expect, test } from "vitest";
import { renderUsageChart } from "../../src/ui/chart.ts";

const THEME = { fg: (_color, text) => text };

test("bars, a rule and marks are drawn to scale", () => {
  const chart = { values: [1000, 3000, 500], marks: new Map([[2, "C"]]), maxTokens: 4000 };
  expect(
    renderUsageChart({ ...chart, rules: [{ tokens: 4000, symbol: "=" }] }, { width: 18, height: 2 }, THEME),
  ).toEqual(["   4k ┤===▄▄▄=====", "      │▄▄▄███▂▂▂  ", "             C  "]);
});

test("a column that holds several requests shows their peak and their first mark", () => {
  const marks = new Map([
    [3, "C"],
    [2, "!"],
  ]);
  const lines = renderUsageChart(
    { values: [1, 2, 8, 1], marks, rules: [], maxTokens: 0 },
    { width: 9, height: 1 },
    THEME,
  );
  expect(lines).toEqual(["    8 │▂█", "        C"]);
});
