import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sanitizeText, stripEscapeSequences } from "../../src/ui/sanitize.ts";

test.each([
  ["\x1b[1;31merror\x1b[0m\x1b(B", "error"],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07", "link"],
  ["\x1b7saved\x1b8", "saved"],
  ["\x1b]0;title\nsecond line\nbell\x07", "␛]0;title\nsecond line\nbell\x07"],
  ["\x1b]first \x1b[31mred\x07", "␛]first red\x07"],
  ["\x1bPunterminated\nlater\x1b\\", "␛Punterminated\nlater␛\\"],
])("%j is stripped to %j", (text, expected) => expect(stripEscapeSequences(text)).toBe(expected));

test("no escape sequence removes a later line", async () => {
  const fragments = fc.constantFrom("\x1b", "\x1b]", "\x1b]0;", "\x1b[", "\x1b\\", "\x07", "\x9d", "\x9c", "a", "3");
  const lineArbitrary = fc.string({ unit: fragments, maxLength: 6 });
  const property = fc.property(lineArbitrary, lineArbitrary, (firstLine, lastLine) => {
    for (const cleanText of [stripEscapeSequences, sanitizeText])
      expect(cleanText(`${firstLine}\nkept line\n${lastLine}`)).toContain("\nkept line\n");
  });
  await fc.assert(property, { seed: 3, numRuns: 300 });
});
