import { expect, test } from "vitest";
import { estimatePageTokens } from "../../src/recall/page-budget.ts";
import { generateLines, RecallSession } from "./support.ts";

test("a hit has its origin, id, numbered lines and context", async () => {
  const session = new RecallSession().addBash("npm test", "running\nFAIL rounds down\n  expected 3\n  received 4", 1);
  expect(await session.recall({ query: "rounds" })).toBe(
    `[id ${session.getLastId()}: bash npm test, exit 1; 0 turns ago]
1- running
2: FAIL rounds down
3-   expected 3
4-   received 4

Hits 1-1 of 1. To read one, pass its id, alone or with lines or query.`,
  );
});

test.each([600, 200])("following the offsets returns each hit once, in pages of %d tokens", async (maxTokens) => {
  const session = new RecallSession();
  for (let run = 0; run < 30; run++)
    session.addBash(
      `make ${run}`,
      generateLines(5, (lineNumber) => `warning: unused variable v${run}_${lineNumber}`),
    );
  const ids = [];
  for (let offset = 1; offset; ) {
    const page = await session.recall({ query: "unused variable", offset }, maxTokens === 600 ? 20_000 : maxTokens);
    expect(estimatePageTokens(page)).toBeLessThanOrEqual(maxTokens);
    ids.push(...page.match(/(?<=^\[id )\d+/gm));
    offset = Number(/with offset (\d+)/.exec(page)?.[1]);
  }
  expect(ids.toReversed()).toEqual(session.getItems("toolResult").map(({ id }) => id));
  await expect(session.recall({ query: "unused", offset: 31 })).rejects.toThrow("offset must be within 1-30, not 31.");
});

test("a word that occurs nowhere is named above the closest hits", async () => {
  const page = await new RecallSession().addResponse("The cache is cold.").recall({ query: "zebra cache" });
  expect(page).toMatch(/^No match for zebra\. Closest hits:\n\[id/);
});

test("the excerpt of a long line has a column that lines accepts", async () => {
  const session = new RecallSession().addBash(
    "cat app.min.js",
    `${"a();".repeat(5000)}needle();${"b();".repeat(5000)}`,
  );
  const [, position, excerpt] = /^(1@\d+): …(.*needle.*)…$/m.exec(await session.recall({ query: "needle" }));
  const page = await session.recall({ id: session.getLastId(), lines: position }, 500);
  expect(page.split("\n")[1].startsWith(excerpt)).toBe(true);
});

test("the lines that an edit replaced are marked, unless the edit failed", async () => {
  const search = (isError: boolean) =>
    new RecallSession()
      .addEdit("tax.ts", "// tax\nfloor(tax)", "// tax\nround(tax)", isError)
      .recall({ query: "floor" });
  expect(await search(false)).toMatch(/outdated: this edit replaced them\]\n2- \/\/ tax\n3 \(old\): floor\(tax\)/);
  expect(await search(true)).toMatch(/edit tax\.ts, failed;[^(]*\n3: floor\(tax\)/);
});
