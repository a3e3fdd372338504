import { expect, test } from "vitest";
import { createBranchState, createReadExchange } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";
import { pressKeys } from "../../ui/support.ts";
import { addPruneEntry, createInspector, createSnapshot } from "../support.ts";

test("lists prunes and compactions, and Enter shows what replaced the content", () => {
  const session = new SessionBuilder()
    .addUserMessage("Go.")
    .addResponse("", [createReadExchange("a.ts")])
    .addResponse("Done.");
  addPruneEntry(
    session,
    createBranchState(session)
      .getParts()
      .filter(({ kind }) => kind === "toolResult"),
  );
  const contextKeeper = {
    version: 1,
    method: "extractive",
    trigger: "budget",
    tokensBefore: 90_000,
    tokensAfter: 20_000,
  };
  session.entry("compaction", {
    summary: "The summary.",
    firstKeptEntryId: session.entries[0].id,
    details: { contextKeeper },
  });
  const overlay = createInspector(createSnapshot(session));
  expect(pressKeys(overlay, "9")).toMatch(
    /~1,\d{3} {2}Pruning[\s\S]*~70,000 {2}Compaction[\s\S]*~71,\d{3} {2}Net[\s\S]*> +~70,000 {2}extractive compaction of 90k/,
  );
  expect(pressKeys(overlay, "\r")).toContain("The summary.");
  expect(pressKeys(overlay, "qj\r")).toContain("[stub text]");
});
