import { expect, test } from "vitest";
import { findSupersededTargets } from "../../../src/context-management/pruning/supersession.ts";
import { getPruneTargets } from "../../../src/context-management/pruning/targets.ts";
import {
  CWD,
  createBashExchange,
  createBranchState,
  createReadExchange,
  createWriteExchange,
} from "../../harness/fixtures.ts";
import { createSession } from "./support.ts";

const createRead = (path, range = {}) => ({ ...createReadExchange(path, "text"), args: { path, ...range } });
const createRun = (command) => createBashExchange(command, "output");
const markFailed = (exchange) => ({ ...exchange, isError: true });
const countSuperseded = (session) => findSupersededTargets(getPruneTargets(createBranchState(session)), CWD).size;

test.each([
  ["a read, by one with another spelling of the path", createRead("a.ts"), createRead(`${CWD}/a.ts`)],
  ["a range, by a full read", createRead("a.ts", { offset: 50 }), createRead("a.ts")],
  ["a range, by the same range", createRead("a.ts", { limit: 9 }), createRead("./a.ts", { limit: 9 })],
  ["a read, by a write", createRead("a.ts"), createWriteExchange("a.ts")],
  ["a failed run, by a successful one", markFailed(createRun("make")), createRun("make")],
  ["a failed run, by a failed one", markFailed(createRun("make")), markFailed(createRun("make"))],
])("superseded: %s", (_title, earlier, later) => {
  expect(countSuperseded(createSession(earlier, later))).toBe(1);
});

test.each([
  ["a full read, by a range", createRead("a.ts"), createRead("a.ts", { offset: 50 })],
  ["a read, by a failed read", createRead("a.ts"), markFailed(createRead("a.ts"))],
  ["a read, by a failed write", createRead("a.ts"), markFailed(createWriteExchange("a.ts"))],
  ["a run, by one in another directory", createRun("cd api && npm test"), createRun("cd web && npm test")],
  ["a run, by one that shows less output", createRun("npm test"), createRun("npm test | tail -3")],
  ["a long command, by one with the same start", createRun(`${"x".repeat(200)} a`), createRun(`${"x".repeat(200)} b`)],
  [
    "a search, by one in another directory",
    { name: "grep", args: { pattern: "total", path: "api" }, result: "match" },
    { name: "grep", args: { pattern: "total", path: "web" }, result: "match" },
  ],
])("not superseded: %s", (_title, earlier, later) => {
  expect(countSuperseded(createSession(earlier, later))).toBe(0);
});

test("a read that pi truncated does not supersede a later range of the file", () => {
  const session = createSession(createRead("a.ts", { offset: 3000 }), createRead("a.ts"));
  session.entries.at(-2).message.details = { truncation: { truncated: true } };
  expect(countSuperseded(session)).toBe(0);
});
