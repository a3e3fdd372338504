import * as fc from "fast-check";
import { expect, test } from "vitest";
import { truncateKeepingErrors } from "../../src/compression/truncate.ts";
import { generateLines } from "./filters/support.ts";

const MAX_CHARS = 10_000;

test.each([
  ["English", "warning: unused variable 'vN'", "adc.c:1:10: fatal error: table.h: No such file"],
  ["German", "Warnung: Variable »vN« wird nicht verwendet", "adc.c:1:10: schwerwiegender Fehler: table.h fehlt"],
  ["French", "attention : variable « vN » inutilisée", "adc.c:1:10: erreur fatale : table.h : Aucun fichier"],
  ["Japanese", "警告: 使用されない変数 ‘vN’ です", "adc.c:1:10: 致命的エラー: table.h: ありません"],
  ["an unlisted language", "rhybudd: newidyn ‘vN’ heb ei ddefnyddio", "adc.c:1:10: gwall angheuol: table.h ar goll"],
  ["an unlisted language, without a location", "rhybudd: newidyn ‘vN’ heb ei ddefnyddio", "ld: methu canfod -ltable"],
  ["MSVC's format", "warning: unused variable 'vN'", "adc.c(1,10): Fehler C1083: table.h"],
])("keeps an error at any position among warnings in %s", async (_language, warning, error) => {
  const warnings = generateLines(900, (index) => `p.c:${index}:7: ${warning.replace("N", `${index}`)}`).split("\n");
  for (const index of [0, 450]) {
    const result = await truncateKeepingErrors(warnings.toSpliced(index, 0, error).join("\n"), MAX_CHARS);
    expect(result?.text).toContain(error);
  }
});

test("keeps a distinct error before the repetitions of another", async () => {
  const errors = generateLines(300, (index) => `a.c:${index}:1: error: 'v${index}' undeclared`);
  const result = await truncateKeepingErrors(`${errors}b.c:1:1: error: table.h is missing\n${errors}`, MAX_CHARS);
  expect(result?.text).toContain("table.h");
});

test("returns undefined if no early line is important", async () => {
  expect(
    await truncateKeepingErrors(
      generateLines(5000, (index) => `${index} | row`),
      MAX_CHARS,
    ),
  ).toBeUndefined();
});

test("the result fits maxChars, preserves the order of lines, and counts the removed lines", async () => {
  const message = fc.constantFrom("error: a", "warning: b", "row", "  detail", "x".repeat(300));
  await fc.assert(
    fc.asyncProperty(fc.array(message, { minLength: 200, maxLength: 400 }), async (messages) => {
      const result = await truncateKeepingErrors(messages.map((text, index) => `${text} #${index}`).join("\n"), 2000);
      fc.pre(result !== undefined);
      const indexes = result.text.match(/(?<=#)\d+/g).map(Number);
      expect(result.text.length).toBeLessThan(2000);
      expect(indexes).toEqual(indexes.toSorted((first, second) => first - second));
      expect(indexes.length + result.removedLineCount).toBe(messages.length);
    }),
    { seed: 3, numRuns: 30 },
  );
});
