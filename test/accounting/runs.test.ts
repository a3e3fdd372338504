import { expect, test } from "vitest";
import { findRuns } from "../../src/accounting/runs.ts";
import { createBashExchange } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

const startSession = () => new SessionBuilder().addUserMessage("Go.").addResponse("", [createBashExchange("make")]);
const getRuns = ({ entries }) => findRuns(entries).map(({ requestCount, status }) => `${requestCount} ${status}`);
const addExtensionMessage = (session) => session.entry("custom_message", { customType: "task", content: "Continue." });

test("a prompt after pi exited during a run starts a new run", () => {
  expect(getRuns(startSession().addUserMessage("Again.").addResponse("Done."))).toEqual(["1 unfinished", "1 finished"]);
});

test("a retry continues the run, and the failed request is not counted", () => {
  const session = startSession().addResponse("", [], { with: { stopReason: "error" } });
  expect(getRuns(session)).toEqual(["1 failed"]);
  expect(getRuns(session.addResponse("Done."))).toEqual(["2 finished"]);
});

test("a message that was queued during the run continues it", () => {
  const session = startSession();
  const queuedAtMs = Date.parse(session.entries[1].timestamp);
  session.addResponse("Done.").message({ role: "user", content: "Also this.", timestamp: queuedAtMs }, 5);
  expect(getRuns(session.addResponse("Done."))).toEqual(["3 finished"]);
});

test("an extension message starts a run only after idle time, and only if a response follows", () => {
  const session = startSession().addResponse("Done.");
  addExtensionMessage(session);
  addExtensionMessage(session.addResponse("Done.").idle(30));
  expect(getRuns(session)).toEqual(["3 finished"]);
  expect(getRuns(session.addResponse("Done."))).toEqual(["3 finished", "1 finished"]);
});
