import { expect, test } from "vitest";
import { findCacheMisses } from "../../src/accounting/cache-misses.ts";
import { createBranchState, createReadExchange, generateSource } from "../harness/fixtures.ts";
import { startSession } from "./support.ts";

const UNKNOWN_CAUSE = "the prompt changed, or the provider lost it";
const addCacheRefresh = (session) => session.entry("usage", { kind: "cache_warm" });
const addCompaction = (session) =>
  session.entry("compaction", { summary: "", firstKeptEntryId: session.entries[0].id });

test.each([
  ["the cache's lifetime passed", (session) => session.idle(30), undefined, "after 30 idle minutes"],
  ["days passed", (session) => session.idle(3 * 24 * 60), undefined, "after 3 idle days"],
  ["a longer lifetime did not pass", (session) => session.idle(30), { promptCache: { short: 3600 } }, UNKNOWN_CAUSE],
  ["pi kept the cache warm", (session) => addCacheRefresh(session.idle(30)), undefined, UNKNOWN_CAUSE],
  ["a compaction ran", addCompaction, undefined, "after compaction"],
  ["an expired cache was compacted", (session) => addCompaction(session.idle(30)), undefined, "after 30 idle minutes"],
  [
    "the prompt changed",
    (session) => session.message({ role: "system" }, 0),
    undefined,
    "the system prompt or the tools changed",
  ],
])("a miss has its cost and its cause when %s", (_name, addEntries, model, cause) => {
  const session = startSession().addResponse("", [createReadExchange("big.ts", generateSource(300))]);
  const { tokens } = session;
  addEntries(session.addResponse("Done.").idle(0));
  const { requests } = createBranchState(session.addUserMessage("Back.").addResponse("Hello."));
  expect(findCacheMisses(requests, model)).toEqual([
    { requestIndex: 3, tokens, extraCost: expect.closeTo(tokens * 3.45e-6, 6), cause },
  ]);
});
