import { expect, test } from "vitest";
import { RecallSession } from "./support.ts";

test("the ids of a marker, an old stub and the item all reach the original of a compressed and pruned result", async () => {
  const session = new RecallSession().addCompressedBash("make", "one\ntwo", "000000001").pruneLastResult("000000002");
  for (const id of ["000000001", "000000002", session.getLastId()])
    expect(await session.recall({ id, pattern: "two" })).toBe("2: two");
});

test("a summary is compacted once a later one replaces it, even if its entry is kept", () => {
  const session = new RecallSession().addUserMessage("Start.").compact();
  session.entry("compaction", { ...session.entries.at(-1), id: "second" });
  const archive = session.getArchive();
  expect(archive.history.items.map((item) => `${item.kind} ${archive.getLocation(item)}`)).toEqual([
    "user compacted",
    "user in context",
    "summary compacted",
    "summary in context",
  ]);
});

test("a restored item is in the context until the next compaction, and its copy is not searched", async () => {
  const session = new RecallSession().addBash("ls", "needle").compact();
  const [item] = session.getItems("toolResult");
  const details = { version: 1, id: item.id, isComplete: true };
  session.entry("custom_message", { customType: "context-keeper:recalled", content: "needle copy", details });
  expect(session.getArchive().getLocation(item)).toBe("in context");
  expect(await session.recall({ query: "needle" })).toContain("Hits 1-1 of 1.");
  expect(session.compact().getArchive().getLocation(item)).toBe("compacted");
});
