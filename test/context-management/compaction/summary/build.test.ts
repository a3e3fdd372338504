import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { estimateTextTokens } from "../../../../src/accounting/estimate.ts";
import { getContentRefs } from "../../../../src/session/content-refs.ts";
import { getHistoryItemText } from "../../../../src/session/history.ts";
import {
  createBashExchange,
  createBranchState,
  createReadExchange,
  createWriteExchange,
  generateSource,
} from "../../../harness/fixtures.ts";
import { createSampleSession } from "../../../harness/sample-session.ts";
import { SessionBuilder } from "../../../harness/session-builder.ts";
import { createEditExchange, createSession, summarize } from "../support.ts";

const addReads = (session, count) => {
  for (let index = 0; index < count; index++)
    session.addResponse("", [createReadExchange(`src/file${index}.ts`, generateSource(80, `file${index}_`))]);
  return session;
};

test("the summary stays within any limit, and each id in it exists", async () => {
  const session = createSampleSession(60_000).addUserMessage(generateSource(3000));
  session.addResponse("", [
    createReadExchange("AGENTS.md", generateSource(2000)),
    { name: "todo", args: {}, result: "想".repeat(9000) },
  ]);
  const history = createBranchState(session).getHistory();
  await fc.assert(
    fc.property(fc.integer({ min: 1500, max: 30_000 }), (maxTokens) => {
      const summary = summarize(session, maxTokens);
      expect(estimateTextTokens(summary)).toBeLessThanOrEqual(maxTokens);
      expect(summary.match(/(?<=\bid )\d{9}/g).filter((id) => !history.getItem(id))).toEqual([]);
    }),
    { seed: 3, numRuns: 8 },
  );
});

describe("user messages", () => {
  test("stay verbatim and in order", () => {
    const prompts = ["Never touch `db/`.\n\n  - keep 2 spaces", "价格要含税。", "continue", "continue"];
    const session = new SessionBuilder();
    for (const prompt of prompts) addReads(session.addUserMessage(prompt), 3);
    expect(summarize(session, 3000)).toContain(prompts.map((prompt, index) => `[${index + 1}] ${prompt}`).join("\n\n"));
  });

  test("a long specification in the first message stays whole", () => {
    const specification = generateSource(450);
    expect(summarize(addReads(new SessionBuilder().addUserMessage(specification), 30))).toContain(specification);
  });

  test("a long paste becomes its start and end, with the id of the original", () => {
    const paste = `Look at this log:\n${generateSource(5000)}\nWhy does it fail?`;
    const session = createSession().addUserMessage(paste).addUserMessage("Go on.");
    const [, id] = /Look at this log:.*characters omitted; id (\d+).*Why does it fail\?/s.exec(summarize(session));
    expect(getHistoryItemText(createBranchState(session).getHistory().getItem(id))).toBe(paste);
  });

  test("where they outgrow their share, the first and the newest stay and others are listed", () => {
    const prompts = Array.from(
      { length: 200 },
      (_, index) => `Request ${index}: ${"please handle this case too, ".repeat(8)}end.`,
    );
    const session = new SessionBuilder();
    for (const prompt of prompts) session.addUserMessage(prompt).addResponse("Done.");
    const summary = summarize(session, 6000);
    for (const prompt of [prompts[0], ...prompts.slice(-20)]) expect(summary).toContain(prompt);
    expect(summary).toMatch(/\[\d+\] Request \d+: please.*… \(id \d{9}\)/);
    expect(summary).toMatch(/\d+ more messages did not fit/);
  });

  test("an answer to the model's question counts as one, and `!!` output never appears", () => {
    const session = createSession({ name: "ask_user", args: { question: "Which database?" }, result: "Postgres only" });
    session.message(
      { role: "bashExecution", command: "cat .env", output: "SECRET", exitCode: 0, excludeFromContext: true },
      0,
    );
    const summary = summarize(session);
    expect(summary).toContain("Which database?] Postgres only");
    expect(summary).not.toMatch(/SECRET|\.env/);
  });
});

describe("the working set", () => {
  const read = createReadExchange("cart.ts", "function total() {\n  return price * 1.19;\n}");
  const edit = createEditExchange("cart.ts", "price * 1.19", "price * taxRate");

  test("shows the current text, also where the edit is in the tail", () => {
    const session = createSession(read, edit);
    for (const firstKeptIndex of [3, 5]) {
      const summary = summarize(session, 5000, firstKeptIndex);
      expect(summary).toContain("function total() {\n  return price * taxRate;\n}");
      expect(summary).not.toContain("1.19");
    }
  });

  test("does not repeat a file that the tail shows", () => {
    expect(summarize(createSession(read, read), 5000, 3)).not.toContain("1.19");
  });

  test("omits text that a command has overwritten, and marks text that one may have changed", () => {
    const overwritten = summarize(createSession(read, createBashExchange("sed -i s/a/b/ cart.ts", "")));
    expect(overwritten).not.toContain("1.19");
    expect(overwritten).toMatch(/- cart\.ts \(changed, id \d+\)/);
    expect(summarize(createSession(read, createBashExchange("git stash", "")))).toMatch(
      /May be outdated: .*`git stash`.*\n```\nfunction total/,
    );
  });

  test("prefers a changed file to later reads, and outlines the rest", () => {
    const source = `export class Invoice {\n  addLine(line: Line): void {\n${generateSource(400)}\n  }\n}`;
    const session = createSession(createReadExchange("invoice.ts", source));
    addReads(session.addResponse("", [createWriteExchange("tax.ts", generateSource(30, "tax"))]), 60);
    const summary = summarize(session, 8000);
    expect(summary).toContain(generateSource(30, "tax"));
    expect(summary).toMatch(/- src\/file5\d\.ts \(read, id \d+\).*Also in src\/:.* file0\.ts/s);
    expect(summarize(addReads(createSession(createReadExchange("invoice.ts", source)), 9), 5000)).toMatch(
      /- invoice\.ts \(read, id \d+\): Invoice, addLine/,
    );
  });
});

describe("the open state", () => {
  const failure =
    "> test\nPASS a.test.ts\nFAIL cart.test.ts > adds tax\nAssertionError: expected 119 to be 107\n1 failed, 9 passed";

  test("has a failure that a pipe hid, until the same command succeeds", () => {
    const session = addReads(createSession(createBashExchange("cd api && npm test 2>&1 | tail -60", failure)), 3);
    session.addResponse("", [createBashExchange("cd web && npm test", "9 passed")]);
    expect(summarize(session)).toMatch(/not repeated since\nRan `cd api.*failures in output.*expected 119 to be 107/s);
    session.addResponse("", [createBashExchange("cd api && npm test", "10 passed")]);
    expect(summarize(session)).not.toContain("not repeated since");
  });

  test("has the latest to-do list, instruction and skill files, and pinned items, however old", () => {
    const session = createSession(
      { name: "todo", args: { action: "list" }, result: "[ ] outdated item" },
      { name: "todo_write", args: { todos: ["migrate the coupons table"] }, result: "Saved." },
      { name: "todo", args: { action: "list" }, result: "[ ] round the totals" },
      createBashExchange("cat AGENTS.md", "Never commit to main."),
      createReadExchange("skills/release/steps.md", "Tag before you publish."),
      createBashExchange("psql -c '\\d orders'", "id | bigint | not null"),
    );
    session.entry("custom", {
      customType: "context-keeper:prune",
      data: { version: 1, pin: [getContentRefs(session.entries.at(-1).message)[0].key] },
    });
    const summary = summarize(addReads(session, 40), 4000);
    for (const text of [
      "round the totals",
      "migrate the coupons table",
      "Never commit to main.",
      "Tag before you publish.",
      "id | bigint | not null",
    ])
      expect(summary).toContain(text);
    expect(summary).not.toContain("outdated item");
  });

  test("shows an edited instruction file as it is now", () => {
    const summary = summarize(
      createSession(createReadExchange("AGENTS.md", "Use tabs."), createEditExchange("AGENTS.md", "tabs", "spaces")),
    );
    expect(summary).toContain("Use spaces.");
    expect(summary).not.toContain("Use tabs.");
  });
});

test("the latest plan stays whole, commands have their outcome, and nothing has the syntax of a call", () => {
  const plan = "Plan:\n1. Read the cart\n2. Fix the rounding\n3. Add a test";
  const session = createSession().addResponse(plan, [
    createBashExchange("make", "error\n\nCommand exited with code 2", true),
  ]);
  const summary = summarize(addReads(session, 60), 6000);
  expect(summary).toContain(plan.replaceAll("\n", "\n  "));
  expect(summary).toContain("Ran `make`: exit 2");
  expect(summary).not.toMatch(/\b(?:read|bash|edit|context_recall)\(|"(?:path|command)":|<\/?(?:tool|function|invoke)/);
});
