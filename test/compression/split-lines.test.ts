import { expect, test } from "vitest";
import { splitLines } from "../../src/compression/split-lines.ts";

test.each([0, 65_535, 65_536, 65_537])("equals String.split for lines of %i characters", async (length) => {
  const line = "x".repeat(length);
  for (const text of [line, `${line}\n`, `${line}\n\n${line}\nend`])
    expect(await splitLines(text)).toEqual(text.split("\n"));
});
