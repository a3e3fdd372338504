import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getMatchQuality, parseQuery } from "../../src/recall/query.ts";

test("a query over 2,000 characters is refused with both lengths", () => {
  expect(() => parseQuery("a".repeat(2000))).not.toThrow();
  expect(() => parseQuery("a".repeat(2001))).toThrow("query has 2,001 characters, and the limit is 2,000.");
});

test("stop words are terms only if the query has no other word", () => {
  const getTermTexts = (query: string) => parseQuery(query).terms.map(({ text }) => text);
  expect(getTermTexts("what was the timeout?")).toEqual(["timeout"]);
  expect(getTermTexts("what if")).toEqual(["what", "if"]);
});

test("any query matches itself as a phrase, and no term matches the empty string", async () => {
  const unit = fc.constantFrom(..."aB_ 1\"`'.*\\|(超ー😀\n", "ing", "Total");
  const property = fc.property(fc.string({ unit, minLength: 1, maxLength: 12 }), (input) => {
    fc.pre(input.trim() !== "");
    const { phrase, terms } = parseQuery(input);
    for (const { pattern } of [phrase, ...terms]) expect("".search(pattern)).toBe(-1);
    expect(input.search(phrase.pattern)).toBeGreaterThanOrEqual(0);
  });
  await fc.assert(property, { seed: 2, numRuns: 300 });
});

test.each([
  ["userId", "Id", 1],
  ["HTTPServer", "Server", 1],
  ["cartesian", "cart", 0.85],
  ["scarted", "cart", 0.45],
  ["valid", "id", 0],
  ["14239", "142", 0],
])("the quality of a match in %s of %s is %d", (text, term, expected) => {
  expect(getMatchQuality(text, text.indexOf(term), text.indexOf(term) + term.length)).toBe(expected);
});
