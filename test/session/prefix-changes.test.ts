import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getContentRefs } from "../../src/session/content-refs.ts";
import { getPrefixChanges } from "../../src/session/prefix-changes.ts";
import { addPruneEntry } from "../context-management/pruning/support.ts";
import { createReadExchange, createWriteExchange } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

const addRead = (session) => session.addResponse("", [createReadExchange("a.ts", "text")], { thinking: "Read." });
const createSession = () => addRead(addRead(addRead(new SessionBuilder().addUserMessage("Go."))));
const getMessages = ({ entries }, role) => entries.flatMap(({ message }) => (message?.role === role ? message : []));
const getResultKey = (session, index) => getContentRefs(getMessages(session, "toolResult")[index])[0].key;
const getAffectedFlags = (session) =>
  getMessages(session, "assistant").map((response) => getPrefixChanges(session.entries).hasChangedBefore(response));

test("a prune affects the responses between the pruned item and the prune, permanently", () => {
  const session = createSession();
  addPruneEntry(session, { prune: { [getResultKey(session, 1)]: "stub" } });
  expect(getPrefixChanges(session.entries).isUsageStale).toBe(true);
  expect(getAffectedFlags(addRead(session))).toEqual([false, false, true, false]);
  expect(getPrefixChanges(session.entries).isUsageStale).toBe(false);
  addPruneEntry(session, { restore: [getResultKey(session, 1)] });
  expect(getAffectedFlags(addRead(session))).toEqual([false, false, true, true, false]);
});

test("a pin, and a prune that is restored before the next request, change nothing", () => {
  const session = createSession();
  const key = getResultKey(session, 0);
  for (const data of [{ prune: { [key]: "stub" } }, { restore: [key] }, { pin: [key] }]) addPruneEntry(session, data);
  expect(getPrefixChanges(session.entries).isUsageStale).toBe(false);
  expect(getAffectedFlags(addRead(session))).not.toContain(true);
});

test("a response that was streaming during a prune is affected, and its usage is stale", () => {
  const session = createSession();
  const { timestamp } = addPruneEntry(session, { prune: { [getResultKey(session, 2)]: "stub" } });
  session.addResponse("Done.", [], { with: { timestamp: Date.parse(timestamp) - 1 } });
  expect(getAffectedFlags(session)).toEqual([false, false, false, true]);
  expect(getPrefixChanges(session.entries).isUsageStale).toBe(true);
});

test.each([false, true])("a pruned call affects its own response if thinking follows it: %s", (isInterleaved) => {
  const session = new SessionBuilder().addResponse("", [createWriteExchange("a.ts")], { thinking: "Write." });
  const [response] = getMessages(session, "assistant");
  if (isInterleaved) response.content.push({ type: "thinking", thinking: "Then test." });
  addPruneEntry(session, { prune: { [getContentRefs(response)[0].key]: "stub" } });
  expect(getAffectedFlags(session)).toEqual([isInterleaved]);
});

test.each([
  ["compaction", {}, [true, true, true, false]],
  ["custom", { customType: "context-keeper:tools" }, [true, true, true, false]],
  ["context_edit", { targetId: "00000004", replacement: null }, [false, false, true, false]],
  ["custom", { customType: "other" }, [false, false, false, false]],
])("the effect of a %s entry %j", (type, fields, expected) => {
  const session = createSession();
  session.entry(type, fields);
  expect(getAffectedFlags(addRead(session))).toEqual(expected);
});

test("an unaffected response has its original prefix, and an affected one stays affected", async () => {
  const operations = fc.array(fc.tuple(fc.constantFrom("request", "prune", "restore"), fc.nat(2)), { maxLength: 25 });
  const property = fc.property(operations, (steps) => {
    const session = createSession();
    const prunedFlags = [false, false, false];
    const prefixes = [0, 1, 2].map((length) => prunedFlags.slice(0, length));
    let previousFlags = [];
    for (const [operation, index] of steps) {
      const key = getResultKey(session, index);
      if (operation !== "request") {
        prunedFlags[index] = operation === "prune";
        addPruneEntry(session, prunedFlags[index] ? { prune: { [key]: "stub" } } : { restore: [key] });
        continue;
      }
      const flags = getAffectedFlags(session);
      for (const [responseIndex, prefix] of prefixes.entries()) {
        const hasChanged = prefix.some((isPruned, resultIndex) => isPruned !== prunedFlags[resultIndex]);
        expect(flags[responseIndex]).toBe(hasChanged || previousFlags[responseIndex] === true);
      }
      expect(getAffectedFlags({ entries: [...session.entries] }), "after a resume").toEqual(flags);
      previousFlags = flags;
      prefixes.push([...prunedFlags]);
      addRead(session);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});
