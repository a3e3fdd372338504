import { expect, test } from "vitest";
import { createBranchState, createReadExchange, generateSource } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";
import { pressKeys } from "../../ui/support.ts";
import { addPruneEntry, createInspector, createSnapshot } from "../support.ts";

test("marks and lists jumps, prunes, cache misses, and a compaction that no request has followed yet", () => {
  const session = new SessionBuilder()
    .addUserMessage("Go.")
    .addResponse("", [createReadExchange("big.ts", generateSource(900))])
    .addResponse("Done.")
    .idle(30)
    .addUserMessage("Back.")
    .addResponse("Hello.");
  addPruneEntry(
    session,
    createBranchState(session)
      .getParts()
      .filter(({ kind }) => kind === "toolResult"),
  );
  session.addUserMessage("More.").addResponse("Done.");
  session.entry("compaction", { summary: "Short.", firstKeptEntryId: session.entries.at(-1).id, tokensBefore: 9000 });
  const screen = pressKeys(createInspector(createSnapshot(session), { rows: 40 }), "7");
  expect(screen).toMatch(/│ +1 {2}! {2}P {2}C +│/);
  expect(screen).toMatch(/1 +#2 +\+[\d.]+k {2}read big\.ts[\s\S]*P +#4 +-[\d.]+k {2}prune[\s\S]*C +#5 .*compaction/);
  expect(screen).toMatch(/Cache misses: 1, [\d.]+k tokens resent, \$0\.\d+ extra[\s\S]*! +#3 .*30 idle minutes/);
});
