import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compressOutput, isCompressible } from "../../src/compression/compress.ts";
import { runAbortable } from "../../src/utils/yielding.ts";
import { compressFixture, formatShellResult, getSentText, OUTPUT_FIXTURES } from "./support.ts";

const PARAMETERS = { seed: 4, numRuns: 100 };
/** Set this variable to a large number to test every line index of every recording. */
const INDEXES_PER_RECORDING = Number(process.env.INDEXES_PER_RECORDING ?? 4);
const noiseFixtures = OUTPUT_FIXTURES.filter(({ kind }) => kind === "noise");

const word = fc.constantFrom("quota", "Zürich", "drift", "7", "x=4", "(late)", "'a'", "/srv/q", "->", "0.25", "東京");
const unknownLine = fc.array(word, { minLength: 1, maxLength: 6 }).map((words) => `zq ${words.join(" ")}`);

const fragment = fc
  .tuple(fc.constantFrom(...noiseFixtures), fc.nat(4000), fc.nat(4000))
  .map(([{ output }, start, length]) => output.slice(start, start + length));
/** Fragments of several recordings, interleaved with arbitrary text. */
const mixedRun = fc.record({
  command: fc.constantFrom("npm test", "node app.js", "node export.js", "grep -rn x .", "python -c x"),
  output: fc
    .array(fc.oneof(fragment, fc.string({ unit: "binary" })), { maxLength: 5 })
    .map((parts) => parts.join("\n")),
  exitCode: fc.nat(1),
});

test("an unknown line is kept at sampled indexes of every recording", { timeout: 0 }, async () => {
  const [line] = await fc.sample(unknownLine, { ...PARAMETERS, numRuns: 1 });
  const failedLocations = [];
  for (const [seed, { name, command, output, exitCode }] of noiseFixtures.entries()) {
    const lines = output.split("\n");
    const count = Math.min(lines.length, INDEXES_PER_RECORDING);
    const sample = fc.shuffledSubarray([...lines.keys()], { minLength: count, maxLength: count });
    const [indexes] = await fc.sample(sample, { seed, numRuns: 1, unbiased: true });
    for (const index of indexes) {
      const result = await compressOutput(command, lines.toSpliced(index, 0, line).join("\n"), exitCode !== 0);
      if (result && !result.text.includes(line)) failedLocations.push(`${name}:${index + 1}`);
    }
  }
  expect(failedLocations).toEqual([]);
});

test("an unknown line is kept between fragments of any two recordings", async () => {
  await fc.assert(
    fc.asyncProperty(fragment, unknownLine, fragment, async (before, line, after) => {
      const run = { command: "npm test", output: `${before}\n${line}\n${after}`, exitCode: 1 };
      expect(await getSentText(run)).toContain(line);
    }),
    PARAMETERS,
  );
});

test("a result is deterministic, never larger than pi's, and has the exact original", async () => {
  await fc.assert(
    fc.asyncProperty(mixedRun, async (run) => {
      const result = await compressFixture(run);
      expect(await compressFixture(run)).toEqual(result);
      if (!result) return;
      expect(isCompressible(run.command, run.exitCode !== 0)).toBe(true);
      expect(Buffer.byteLength(result.text)).toBeLessThan(Buffer.byteLength(formatShellResult(run)));
      expect(result.text.endsWith(` ${result.original.id}]`)).toBe(true);
      expect(result.original.text).toBe(run.output);
    }),
    PARAMETERS,
  );
});

test("an aborted compression rejects with the abort reason", async () => {
  const controller = new AbortController();
  const output = "2026-01-01T10:00:00Z INFO job 1 done\n".repeat(100_000);
  const compression = runAbortable(controller.signal, () => compressOutput("npm test", output, false));
  controller.abort(new Error("canceled"));
  await expect(compression).rejects.toThrow("canceled");
});
