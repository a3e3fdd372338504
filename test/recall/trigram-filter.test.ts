import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getMatchQuality } from "../../src/recall/query.ts";
import { createTrigramFilter, getTrigramHashes, mayContain } from "../../src/recall/trigram-filter.ts";

test("a filter accepts every substring of its text, in any letter case", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."abcXYZ09_- .\néÉжЖ超时😀"), maxLength: 200 });
  const property = fc.property(text, text, text, (prefix, term, suffix) => {
    const filter = createTrigramFilter(prefix + term + suffix);
    return [term, term.toUpperCase()].every((variant) => mayContain(filter, getTrigramHashes(variant)));
  });
  await fc.assert(property, { seed: 1 });
});

test("a filter rejects absent words", () => {
  const filter = createTrigramFilter("export function computeCartTotal(lines: Line[]): number");
  expect(["timeout", "超时", "cart_total"].filter((term) => mayContain(filter, getTrigramHashes(term)))).toEqual([
    "cart_total",
  ]);
});

test("a filter accepts every two-character match that counts as a word, and rejects an infix", async () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(..."abAB01_ é超"), minLength: 2 }), (text) => {
    const filter = createTrigramFilter(text);
    for (let start = 0; start + 2 <= text.length; start++)
      if (getMatchQuality(text, start, start + 2) > 0)
        expect(mayContain(filter, getTrigramHashes(text.slice(start, start + 2).toLowerCase(), true))).toBe(true);
  });
  await fc.assert(property, { seed: 1 });
  expect(mayContain(createTrigramFilter("valid width"), getTrigramHashes("id", true))).toBe(false);
});
