import { expect, test } from "vitest";
import { RecallSession } from "./support.ts";

test("the listing has what left the context, newest first, with one item per tool call", async () => {
  const session = new RecallSession()
    .addUserMessage("Fix the tax.")
    .addCall("write", { path: "a.ts", content: "1\n2" });
  expect(await session.recall({})).toMatch(/^Nothing has left the context/);
  session.compact().addCall("read", { path: "b.ts" }).pruneLastResult("000000001");
  session.addCompressedBash("make", "1\n2\n3", "000000002").addBash("ls", "a.ts");
  expect((await session.recall({})).match(/(?<=^id \d{9}: ).*/gm)).toEqual([
    "bash make; compressed; 3 lines",
    "read b.ts; pruned; 1 line",
    "write a.ts; compacted; 2 lines",
    'user message; compacted; "Fix the tax."',
  ]);
});

test("a long listing continues at an offset", async () => {
  const session = new RecallSession();
  for (let index = 1; index <= 100; index++) session.addUserMessage(`step ${index}`);
  const offset = Number(/More: offset (\d+)/.exec(await session.compact().recall({}))[1]);
  expect((await session.recall({ offset })).split("\n")[0]).toContain(`"step ${101 - offset}"`);
});
