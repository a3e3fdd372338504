import * as fc from "fast-check";
import { expect, test } from "vitest";
import { TextSearch } from "../../src/ui/search.ts";

test("a query that is typed incrementally has the same match count as a plain scan", async () => {
  const textArbitrary = fc.string({ unit: fc.constantFrom(..."abA.\n"), maxLength: 30 });
  const queryArbitrary = fc.string({ unit: fc.constantFrom(..."ab."), minLength: 1, maxLength: 3 });
  const property = fc.property(fc.array(textArbitrary, { minLength: 1 }), queryArbitrary, (texts, query) => {
    const search = new TextSearch(texts.length, (index) => texts[index]);
    for (let length = 1; length <= query.length; length++)
      search.setQuery(query.slice(0, length), { textIndex: 0, offset: 0 });
    while (!search.countMatches(0));
    const total = texts.reduce((sum, text) => sum + text.toLowerCase().split(query).length - 1, 0);
    search.stepMatch(-1);
    expect(search.getMatchCount()).toEqual({ ordinal: total, total });
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});
