import { expect, test } from "vitest";
import { filterText, generateLines } from "../support.ts";

test.each([
  [
    "a numbered step with a remark",
    generateLines(30, (index) => `[${index}/30] Compiling p.md${index === 9 ? " (dead link)" : ""}`),
    "dead link",
  ],
  [
    "a step that differs from the others",
    `Loading the fallback settings\n${generateLines(9, (index) => `Loading f${index}`)}`,
    "fallback",
  ],
  ["the banner of one workspace among several", "> api@1.0.0 lint\nclean\n> web@1.0.0 lint\n2 problems", "web@1.0.0"],
  ["a rule inside a compared value", `expected:<Totals\n${"=".repeat(60)}\n> but was:<Totals>`, "=".repeat(60)],
  ["the dots of a run without totals", "............F...\nGetötet", "............F..."],
])("keeps %s", async (_description, output, expectedText) => {
  expect(await filterText(output)).toContain(expectedText);
});

test("removes the start line of a test unless it has no result", async () => {
  const pairs = generateLines(9, (index) => `Check t${index} started\nCheck t${index} passed in 3ms`);
  expect(await filterText(`${pairs}Check t9 started\n`)).toBe("Check t8 passed in 3ms\nCheck t9 started");
});

test("removes counted test starts, except those with a status or with output", async () => {
  const suffixes = { 4: " ZEITLIMIT", 7: " fehlgeschlagen", 11: "\nrate is 15" };
  const starts = generateLines(30, (index) => `[${index}/30] cart.${"abcdefghij"[index % 10]}${suffixes[index] ?? ""}`);
  expect((await filterText(`${starts}28 passed`)).match(/(?<=^\[)\d+/gm)).toEqual(["4", "7", "11", "29"]);
});
