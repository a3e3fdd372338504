import * as fc from "fast-check";
import { expect, test } from "vitest";
import { groupMatchesByFile } from "../../src/compression/grep-output.ts";

test("grouping is reversible", async () => {
  const match = fc.tuple(fc.constantFrom("src/a.ts", "./b", "12.c"), fc.nat(), fc.string());
  await fc.assert(
    fc.asyncProperty(fc.array(match, { minLength: 1 }), async (matches) => {
      const originalLines = matches.map((fields) => fields.join(":"));
      let path = "";
      const restoredLines = (await groupMatchesByFile(originalLines.join("\n")))?.split("\n").flatMap((line) => {
        if (/^\d+:/.test(line)) return `${path}:${line}`;
        path = line;
        return [];
      });
      expect(restoredLines).toEqual(originalLines);
    }),
    { seed: 4 },
  );
});

test.each([
  ["a path that contains a time", "logs/T10:15:00.log:1:up\nlogs/T10:15:00.log:2:down"],
  ["a line that is not a match", "a.ts:1:up\ngrep: b: Permission denied\na.ts:2:down"],
])("does not group output with %s", async (_description, output) => {
  expect(await groupMatchesByFile(output)).toBeUndefined();
});
