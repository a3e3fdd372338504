import { describe, expect, test } from "vitest";
import { findPruneCandidates } from "../../../src/context-management/pruning/plan.ts";
import {
  createBashExchange,
  createBranchState,
  createPngBlock,
  createReadExchange,
  createWriteExchange,
  generateSource,
} from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";
import {
  addExchanges,
  addPruneEntry,
  createSession,
  describeCandidates,
  findCandidates,
  pruneCandidates,
} from "./support.ts";

const describeExchanges = (...exchanges) => describeCandidates(createSession(...exchanges));
const createFailure = (command) => createBashExchange(command, generateSource(100), true);

describe("candidates", () => {
  test("are superseded results, other old results, and the bodies of writes", async () => {
    const [read, run] = [createReadExchange("a.ts"), createBashExchange("npm test")];
    expect(await describeExchanges(read, run, createReadExchange("b.ts"), createWriteExchange("a.ts"), run)).toEqual([
      "superseded: read a.ts",
      "superseded: bash npm test",
      "oldOutput: read b.ts",
      "mutationBody: write a.ts",
      "oldOutput: bash npm test",
    ]);
  });

  test("include the user's images, but not the user's text", async () => {
    const content = [{ type: "text", text: generateSource(100) }, createPngBlock(900, 900)];
    const session = new SessionBuilder().message({ role: "user", content }, 2000).addResponse("I see.");
    expect(await describeCandidates(session)).toEqual(["oldOutput: image (image/png)"]);
  });

  test("of a second prune are what is new since the first", async () => {
    const session = await pruneCandidates(createSession(createReadExchange("a.ts")));
    expect(await describeCandidates(session)).toEqual([]);
    expect(await describeCandidates(addExchanges(session, createReadExchange("b.ts")))).toEqual([
      "oldOutput: read b.ts",
    ]);
  });

  test("do not depend on the scheduling mode", async () => {
    const reads = Array.from({ length: 300 }, (_, index) => createReadExchange(`${index % 50}.ts`, generateSource(10)));
    const branch = createBranchState(createSession(...reads));
    const findKeys = async (scheduling) =>
      (await findPruneCandidates(branch, { keepRecentTokens: 2000, isSkillPath: () => false }, scheduling)).map(
        ({ key, reason, savedTokens }) => [key, reason, savedTokens],
      );
    const keys = await findKeys("yielding");
    expect(keys.length).toBeGreaterThan(280);
    expect(keys).toEqual(await findKeys("blocking"));
  });
});

describe("protected from pruning:", () => {
  test("the last keepRecentTokens, and results that the model has not received", async () => {
    const reads = ["a.ts", "b.ts", "c.ts"].map((path) => createReadExchange(path));
    expect(await describeCandidates(createSession(...reads), 2000)).toEqual(["oldOutput: read a.ts"]);
    expect(await describeCandidates(new SessionBuilder().addUserMessage("Go.").addResponse("", reads))).toEqual([]);
  });

  test.each([
    ["a skill file", createReadExchange("skills/pdf/forms.md")],
    ["an instruction file", createReadExchange("app/AGENTS.md")],
    ["an instruction file read through bash", createBashExchange("cat AGENTS.md")],
    ["the user's answer", { name: "ask_user", args: {}, result: generateSource(100) }],
    ["a result that is no larger than its stub", createBashExchange("pwd", "/home/dev/shop")],
    ["the body of a failed write", { ...createWriteExchange("a.ts"), result: "EACCES", isError: true }],
    ["a failure that a pipe masks", createBashExchange("npm test | tail", `${generateSource(100)}\nTests  2 failed`)],
  ])("%s", async (_title, exchange) => {
    expect(await describeExchanges(exchange)).toEqual([]);
  });

  test.each(["todo", "TodoWrite", "mcp__memory__read_graph"])("the latest result of the %s tool", async (name) => {
    const createState = (action) => ({ name, args: { action }, result: generateSource(12) });
    expect(await describeExchanges(createState("add"), createState("list"), createReadExchange("a.ts"))).toEqual([
      `oldOutput: ${name} add`,
      "oldOutput: read a.ts",
    ]);
  });

  test("the latest failure, until the same command succeeds", async () => {
    const [lint, tests] = [createFailure("npm run lint"), createFailure("npm test")];
    expect(await describeExchanges(lint, tests)).toEqual(["oldOutput: bash npm run lint"]);
    expect(await describeExchanges(lint, tests, createBashExchange("npm test"))).toEqual([
      "superseded: bash npm test",
      "oldOutput: bash npm test",
    ]);
  });

  test("a failure in one directory, after a pass in another", async () => {
    const session = createSession(createFailure("cd api && npm test"), createBashExchange("cd web && npm test"));
    expect((await findCandidates(session)).map(({ item }) => item.call.arguments.command)).toEqual([
      "cd web && npm test",
    ]);
  });

  test("a failed command, after a later failure of another tool", async () => {
    const failedRead = { ...createReadExchange("typo.ts", "ENOENT"), isError: true };
    expect(await describeExchanges(createFailure("npm test"), failedRead)).toEqual([]);
  });

  test("a pinned item", async () => {
    const session = createSession(createReadExchange("a.ts"), createReadExchange("b.ts"));
    addPruneEntry(session, { pin: [(await findCandidates(session))[0].key] });
    expect(await describeCandidates(session)).toEqual(["oldOutput: read b.ts"]);
  });
});
