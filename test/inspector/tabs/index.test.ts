import { visibleWidth } from "@mariozechner/pi-tui";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createBashExchange, createReadExchange } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";
import { createInspector, createPrefixItem, createSnapshot } from "../support.ts";

const CONTROL_FRAGMENTS = ["\t", "\r", "\n", "\x1b", "\x9b", "\0", "\u202e"];
const ESCAPE_SEQUENCES = ["\x1b[2J", "\x1b[3A", "\x1b]0;title\x07", "\x1b]52;c;eA==\x1b\\"];
const textArbitrary = fc.string({
  unit: fc.constantFrom(...CONTROL_FRAGMENTS, ...ESCAPE_SEQUENCES, "日本語", "👩‍👩‍👧", "word ", "x".repeat(90)),
  maxLength: 30,
});
const keysArbitrary = fc.array(
  fc.constantFrom(..."12345666789jkgGnbbtw?/q\t\r\r", "\x06", "\x15", "\x1b[200~a\x1b[2J\x1b[201~"),
  { maxLength: 12 },
);

test("the frame is intact at any size, and contains no escape sequence except colors", async () => {
  const sizeArbitraries = [fc.integer({ min: 20, max: 200 }), fc.integer({ min: 8, max: 50 })];
  const property = fc.property(textArbitrary, keysArbitrary, ...sizeArbitraries, (text, keys, width, rows) => {
    const exchanges = [createBashExchange(text, text.repeat(30), true), createReadExchange(text, text)];
    const session = new SessionBuilder().addUserMessage(text).addResponse(text, exchanges, { thinking: text });
    const tool = createPrefixItem(
      "toolSchema",
      text,
      9000,
      { kind: "extension", name: text, controlledBy: text },
      text,
    );
    const snapshot = createSnapshot(session.addResponse(text), {}, [tool]);
    const overlay = createInspector(
      { ...snapshot, prompt: text, tools: [{ name: text, description: text }] },
      { rows },
    );
    for (const key of ["", ...keys]) {
      overlay.handleInput(key);
      const lines = overlay.render(width);
      expect(lines.length).toBeLessThanOrEqual(rows);
      expect(lines.filter((line) => visibleWidth(line) !== width)).toEqual([]);
      // biome-ignore lint/suspicious/noControlCharactersInRegex: removes the color codes.
      expect(lines.join("").replace(/\x1b\[[\d;]*m/g, "")).not.toMatch(/[\p{Cc}\u202e]|cannot be displayed/u);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});
