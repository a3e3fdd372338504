import { expect, test } from "vitest";
import { createBashExchange, createReadExchange, generateSource } from "../../harness/fixtures.ts";
import { addExchanges, createSession, describeCandidates, pruneCandidates } from "./support.ts";

function addRequests(session, count) {
  for (let index = 0; index < count; index++) session.addResponse("Still working.");
  return session;
}

test.each([
  ["a read", createReadExchange("a.ts")],
  ["a command with unchanged output", createBashExchange("cat a.ts")],
])("%s that is repeated after a prune stays for 20 requests, and for 40 the next time", async (_title, exchange) => {
  const session = await pruneCandidates(createSession(exchange));
  for (const backoffRequests of [20, 40]) {
    addRequests(addExchanges(session, exchange), backoffRequests - 2);
    expect(await describeCandidates(session)).toEqual([]);
    expect(await describeCandidates(addRequests(session, 1))).toHaveLength(1);
    await pruneCandidates(session);
  }
});

test("a recalled result stays for 20 requests", async () => {
  const session = createSession({ name: "context_recall", args: { id: "123456789" }, result: generateSource(100) });
  expect(await describeCandidates(session)).toEqual([]);
  expect(await describeCandidates(addRequests(session, 19))).toEqual(["oldOutput: context_recall 123456789"]);
});

test("a command that is repeated with new output is no refetch", async () => {
  const session = await pruneCandidates(createSession(createBashExchange("npm test")));
  addExchanges(session, createBashExchange("npm test", generateSource(100, "changed")));
  expect(await describeCandidates(session)).toEqual(["oldOutput: bash npm test"]);
});

test("of two refetches, only the latest stays", async () => {
  const read = createReadExchange("a.ts");
  const session = addExchanges(await pruneCandidates(createSession(read)), read, read);
  expect(await describeCandidates(session)).toEqual(["superseded: read a.ts"]);
});
