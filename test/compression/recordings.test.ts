import { expect, test } from "vitest";
import { estimateTextTokens } from "../../src/accounting/estimate.ts";
import { RECOGNIZERS } from "../../src/compression/filters/recognizers/index.ts";
import { parseTerminalOutput } from "../../src/compression/filters/terminal.ts";
import { combineAnchoredPatterns } from "../../src/utils/patterns.ts";
import { formatShellResult, getSentText, normalizeWhitespace, OUTPUT_FIXTURES, type OutputFixture } from "./support.ts";

const { noise = [], listing = [], verbatim = [] } = Object.groupBy(OUTPUT_FIXTURES, ({ kind }) => kind);

async function computeSavedPercent(fixtures: OutputFixture[]) {
  const sumTokens = (texts: string[]) => texts.reduce((sum, text) => sum + estimateTextTokens(text), 0);
  const sentTokens = sumTokens(await Promise.all(fixtures.map(getSentText)));
  return 100 - (100 * sentTokens) / sumTokens(fixtures.map(formatShellResult));
}

test.each([...noise, ...listing])("$name keeps every fact", async (fixture) => {
  const sentText = normalizeWhitespace(await getSentText(fixture));
  expect(fixture.mustKeep.filter((fact) => !sentText.includes(normalizeWhitespace(fact)))).toEqual([]);
});

test.each(verbatim)("$name is unchanged", async (fixture) => {
  expect(await getSentText(fixture)).toBe(formatShellResult(fixture));
});

test.each(noise.filter(({ minSavedPercent }) => minSavedPercent))("$name saves $minSavedPercent%", async (fixture) => {
  expect(await computeSavedPercent([fixture])).toBeGreaterThanOrEqual(fixture.minSavedPercent);
});

test("the noise recordings save 75% in total", async () => {
  expect(await computeSavedPercent(noise)).toBeGreaterThan(75);
});

test("every recognizer has a recording", async () => {
  const outputs = await Promise.all(noise.map(({ output }) => parseTerminalOutput(output)));
  const lines = outputs.flatMap((output) => output.lines);
  const signatures = RECOGNIZERS.map(({ signature }) => combineAnchoredPatterns(signature));
  expect(signatures.filter((signature) => !lines.some((line) => signature.test(line)))).toEqual([]);
});
