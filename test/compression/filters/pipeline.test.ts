import { describe, expect, test } from "vitest";
import { filterProcessOutput, filterToolOutput } from "../../../src/compression/filters/pipeline.ts";
import { filterText, generateLines } from "./support.ts";

test.each([
  ["test results", generateLines(50, () => "PASS sample")],
  ["CSV rows with a timestamp and a level", generateLines(50, (index) => `2026-01-01 10:00:00,INFO,${index}`)],
  ["TSV rows with a timestamp and a level", generateLines(50, (index) => `2026-01-01T10:00:00Z\tINFO\t${index}`)],
  ["JSON records with a level", generateLines(50, (index) => `{"player":${index},"level":10}`)],
  ["measurements with a timestamp", generateLines(50, (index) => `2026-01-01 10:00:00 probe ${index} C`)],
  ["progress messages", generateLines(50, (index) => `Imported ${index}/50 sku-${index}`)],
  ["colored values", generateLines(50, (index) => `\x1b[1m${index}\x1b[0m`)],
])("treats %s from a successful process as data", async (_description, output) => {
  expect(await filterProcessOutput(output, false)).toBeUndefined();
});

describe("a long series before a failure", () => {
  const series = generateLines(70, (index) => `account ${1000 + index} is overdrawn`);

  test("is kept if nothing else explains the failure", async () => {
    expect(await filterProcessOutput(`${series}70 errors`, true)).toBeUndefined();
    expect((await filterToolOutput(series, true)).text).toBe(series.trim());
  });

  test("is collapsed if a stack trace explains it", async () => {
    const result = await filterProcessOutput(`${series}Error: no\n    at pay (/app/pay.js:3:1)`, true);
    expect(result?.text.match(/account \d+/g)).toEqual(["account 1000", "account 1069"]);
  });
});

test("recognizes a tool behind the prefixes of a task runner", async () => {
  const output = `${generateLines(9, (index) => `web test: PASS ${index}.test.js`)}web test: Test Suites: 9 passed\n`;
  expect(await filterText(output)).toBe("web test: Test Suites: 9 passed");
});

test("keeps a label that resembles a task prefix", async () => {
  expect(await filterText(generateLines(9, (index) => `Failed test: t${index}`))).toContain("Failed test: t5");
});
