import { expect, test } from "vitest";
import { formatHistoryRow, formatHistoryRows } from "../../../src/inspector/history/rows.ts";

const createRow = (origin: string, text: string) => ({
  id: "123456789",
  location: "pruned",
  origin,
  excerpt: { text, matchIndex: text.indexOf("needle") },
});

test("a narrow row keeps the outcome and the match", () => {
  const row = createRow(`bash ${"x".repeat(80)}, exit 1`, `${"word ".repeat(30)}needle`);
  expect(formatHistoryRow(row, 80)).toMatch(/^pruned {6}bash x+…, exit 1 · …rd word needle$/);
  expect(formatHistoryRow(createRow("read a", "the last word is needle"), 44)).toMatch(/· the last word is needle$/);
});

test("printed rows are limited, and have no control characters", () => {
  const lines = formatHistoryRows(Array(25).fill(createRow("read a\x07.ts", "needle\x1b\n")), "needle").split("\n");
  expect(lines).toEqual([
    "25 hits, best first (20 displayed)",
    ...Array(20).fill("id 123456789  pruned      read a .ts · needle"),
  ]);
});
