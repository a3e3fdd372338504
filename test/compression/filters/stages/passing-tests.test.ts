import { describe, expect, test } from "vitest";
import { filterToolOutput } from "../../../../src/compression/filters/pipeline.ts";
import { filterText, generateLines } from "../support.ts";

const TOTALS = "9 tests run";
const createPasses = (prefix = "case") => generateLines(9, (index) => `PASS: ${prefix}_${index}`);

test.each([
  "✓ case N",
  "[  OK  ] case N",
  "case N ... ok",
  "Case N passed (0.01 seconds)",
  "  [+] case N 12ms (10ms|2ms)",
])("removes passing tests of the form %s", async (format) => {
  expect(await filterText(generateLines(9, (index) => format.replace("N", `${index}`)) + TOTALS)).toBe(TOTALS);
});

test.each([
  ["expected values", "Expected: ok\nstatus: passed\nok = False"],
  ["the result of a build", "✓ built in 2s"],
  ["a pass with a remark", "PASS: pool (leaked 128 bytes)"],
  ["fewer than four lines of one format", "✓ schema 41\n✓ schema 42"],
])("keeps %s", async (_description, lines) => {
  expect(await filterText(`${createPasses()}${lines}\n${TOTALS}`)).toBe(`${lines}\n${TOTALS}`);
});

test("removes the title of a suite only if all its tests passed", async () => {
  const createSuite = (title: string) => `  ${title}\n${generateLines(4, (index) => `    ✓ case ${index}`)}`;
  const ending = "    ✗ rounds\n7 passed, 1 failed";
  expect(await filterText(createSuite("cart") + createSuite("tax") + ending)).toBe(`  tax\n${ending}`);
});

describe("totals in the format of a passing test", () => {
  const passes = generateLines(8, (index) => `✔ case${index} works`);

  test.each(["✔ Ran 8 specs in 0.1s", "✔ cart: 8/8 passed", "✔ Finished 8 scenarios"])(
    "are kept in the middle of a run: %s",
    async (totals) => {
      expect(await filterText(`${passes}${totals}\n${passes}16 passed`)).toBe(`${totals}\n16 passed`);
    },
  );

  test.each(["✔ Alle 8 Prüfungen bestanden", "✔ 8 件のテストに合格"])(
    "are kept in any language: %s",
    async (totals) => {
      expect(await filterText(`${passes}${totals}\nFertig`)).toBe(`${totals}\nFertig`);
    },
  );
});

describe("the last pass before a crash", () => {
  test.each([
    "Segmentation fault",
    "Erreur de segmentation",
    "段错误 (核心已转储)",
    "Ошибка сегментирования\nmake: *** [Makefile:2: test] Ошибка 139",
    "",
  ])("is kept at the end of a run: %j", async (message) => {
    const { text, removalCounts } = await filterToolOutput(createPasses() + message, true);
    expect(text).toBe(`PASS: case_8\n${message}`.trim());
    expect([...removalCounts]).toEqual([["passing", 8]]);
  });

  test.each([
    "make[1]: *** [Makefile:9: ring] Violación de segmento",
    "./run.sh: Zeile 4:  4711 Speicherzugriffsfehler  ./ring",
    "run.sh: ligne 4 : 4711 Abandon ./ring",
    "ring: ring.c:9: pop: Assertion `n' failed.",
  ])("is kept when other tests follow: %s", async (message) => {
    const output = `${createPasses("ring")}${message}\n${createPasses("heap")}${TOTALS}`;
    expect(await filterText(output)).toBe(`PASS: ring_8\n${message}\n${TOTALS}`);
  });

  test("is kept under a recognized runner", async () => {
    const passes = generateLines(9, (index) => `test t${index} ... ok`);
    const output = `   Compiling ring v0.1.0\n${passes}Fehler: Prozess beendet (Signal 11)`;
    expect(await filterText(output)).toBe("test t8 ... ok\nFehler: Prozess beendet (Signal 11)");
  });

  test("is removed if the run printed its totals first", async () => {
    const ending = "9 passed, 1 failed\nmake: *** [Makefile:2: test] Fehler 1";
    expect(await filterText(createPasses() + ending)).toBe(ending);
  });
});
