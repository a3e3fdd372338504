import * as fc from "fast-check";
import { expect, test } from "vitest";
import { filterText, generateLines } from "../support.ts";

/** Text that some rule removes when it is not part of a diff. */
const NOISE_BLOCKS = [
  "=".repeat(60),
  "-".repeat(60),
  "................",
  "====== Totals ======",
  "npm notice",
  "   at run (/app/node_modules/x/i.js:1:1)",
  "1 | a\n  | ^",
  generateLines(5, (index) => `✓ lane ${index}`),
  generateLines(5, (index) => `lane ${index} ... ok`),
  generateLines(12, (index) => `10:00:00 INFO applied entry ${index}`),
  generateLines(12, () => "the same long line, over and over"),
].map((block) => block.trimEnd().split("\n"));

const FORMATS = [
  { runner: "PHPUnit", header: "--- Expected\n+++ Actual\n@@ @@", indent: "", separator: "" },
  { runner: "Minitest", header: "--- expected\n+++ actual\n@@ -1,3 +1,2 @@", indent: "", separator: "" },
  { runner: "RSpec", header: "       Diff:\n       @@ -1,3 +1,2 @@", indent: "       ", separator: "" },
  { runner: "testify", header: "\t\t--- Expected\n\t\t+++ Actual\n\t\t@@ -1 +1 @@", indent: "\t\t", separator: "" },
  { runner: "mocha", header: "      + expected - actual\n", indent: "      ", separator: "" },
  { runner: "jest", header: "    - Expected  - 1\n    + Received  + 0\n", indent: "    ", separator: " " },
  { runner: "node:assert", header: "  + actual - expected\n", indent: "  ", separator: " " },
  { runner: "unittest", header: "AssertionError: 'a' != 'b'", indent: "", separator: " " },
  { runner: "go-cmp", header: "    a_test.go:9: mismatch (-want +got):", indent: "        ", separator: " " },
  { runner: "AVA", header: "  Difference (- actual, + expected):\n", indent: "  ", separator: " " },
  { runner: "a localized runner", header: "Zusicherung verletzt:\n@@ -1 +1 @@", indent: "", separator: "" },
];

test.each(FORMATS)("keeps every line of a diff from $runner", async ({ header, indent, separator }) => {
  const hunk = fc.tuple(fc.constantFrom("-", "+", " "), fc.constantFrom(...NOISE_BLOCKS));
  await fc.assert(
    fc.asyncProperty(fc.array(hunk, { minLength: 1, maxLength: 3 }), async (hunks) => {
      const diff = [[" ", ["Totals"]], ...hunks, ["-", ["Net 1.5"]]]
        .flatMap(([sign, lines]) => lines.map((line) => indent + sign + separator + line))
        .join("\n");
      expect(await filterText(`1) report\n${header}\n${diff}\n\nTests: 2`)).toContain(diff);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test("keeps compared values that are printed without signs", async () => {
  const values = `Expected output:\n${"=".repeat(60)}\nPASS: a\nActual output:\nPASS: b`;
  const passingLines = generateLines(9, (index) => `PASS: case ${index}`);
  expect(await filterText(`${passingLines}${values}\n\nTests: 10`)).toBe(`${values}\n\nTests: 10`);
});

test("keeps a diff that has neither a header nor an English message", async () => {
  const output = `Werte ungleich:\n${generateLines(12, (index) => `${index % 2 ? "+" : "-"} 10:00:00 INFO entry ${index}`)}`;
  expect(await filterText(output)).toBe(output.trim());
});

test.each(["10:00:00 INFO entry N", "lane N ... ok"])(
  "keeps %s in a diff behind pytest's error prefix",
  async (text) => {
    const diff = generateLines(12, (index) => `E     - ${text.replace("N", `${index}`)}`);
    expect(await filterText(`${diff}Tests: 2`)).toContain(diff);
  },
);

test("filters the code frame and the stack trace after a diff", async () => {
  const diff = "    - Expected\n    + Received\n\n    - 1\n    + 2\n";
  const frames = "\n      3 | let a;\n    > 4 | check(a);\n\n      at run (node:internal/a:1:1)";
  expect(await filterText(`cart\n${diff}${frames}`)).toBe(`cart\n${diff}\n4| check(a);`);
});

test("keeps a diff that begins like an earlier one", async () => {
  const createDiff = (ending: string) =>
    `@@ @@\n${generateLines(6, (index) => ` a line of shared context ${index}`)}${ending}`;
  const output = `${createDiff("-1.5")}\n\n${createDiff("-2.5")}`;
  expect(await filterText(output)).toBe(output);
});
