import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { ALERTS_DISABLED } from "../harness/commands.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { estimateRequestTokens, getMessageText } from "../harness/mock-model.ts";
import { connectRpc, startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { startTerminal } from "../harness/terminal.ts";
import { generateLines, RecallSession } from "../recall/support.ts";

const FAILURE_LINE = "FAIL test/tax.test.ts > rounds half up";
const TEST_OUTPUT = `${generateLines(60, (lineNumber) => `PASS case ${lineNumber}`)}\n${FAILURE_LINE}`;

const createSession = () =>
  new RecallSession()
    .addUserMessage("Fix the tax.")
    .addBash("npm test", TEST_OUTPUT, 1)
    .addResponse("One test fails.")
    .compact()
    .addResponse("Continuing.");
const createCalls = (...requests: object[]) => ({ tools: requests.map((args) => ({ name: "context_recall", args })) });
const getResultTexts = ({ messages }) => messages.filter(({ role }) => role === "tool").map(getMessageText);
const findRecallTool = ({ tools = [] }) => tools.find((tool) => tool.function.name === "context_recall");

describeEachHost("context_recall", [], (host) => {
  const openSession = (session: RecallSession, options = {}) =>
    stopAfterTest(startRpc(host, { session: session.entries, extensionSettings: ALERTS_DISABLED, ...options }));

  test("three parallel first calls succeed, and ids survive compaction, resume and fork", async () => {
    const session = createSession();
    const id = session.getLastId();
    const pi = await openSession(session, { settings: { compaction: { keepRecentTokens: 1 } } });
    const request = await pi.prompt("Which test?", createCalls({ query: "rounds half" }, { id }, {}));
    const [hits, item, listing] = getResultTexts(request);
    expect(hits).toContain(`[id ${id}: bash npm test, exit 1;`);
    expect(hits).toContain(`61: ${FAILURE_LINE}`);
    expect(item).toContain(TEST_OUTPUT);
    expect(listing).toContain(`id ${id}: bash npm test, exit 1; compacted`);
    expect(countTokens(JSON.stringify(findRecallTool(request).function))).toBeLessThan(200);
    expect(await pi.runCommand("/context-search rounds half")).toBe(
      `1 hit, best first\nid ${id}  compacted   bash npm test, exit 1 · ${FAILURE_LINE}`,
    );

    await pi.send({ type: "compact" });
    await pi.prompt("The password is zebra.");
    await pi.quit();
    const resumed = await stopAfterTest(connectRpc(pi));
    const search = async (query: string) => (await resumed.callTool("context_recall", { query })).text;
    expect(await search("zebra")).toContain("1: The password is zebra.");
    const { messages } = await resumed.send({ type: "get_fork_messages" });
    await resumed.send({ type: "fork", entryId: messages.find(({ text }) => text.includes("zebra")).entryId });
    expect(await search("zebra")).toMatch(/^No match/);
    expect(await search("rounds half")).toContain(`[id ${id}: bash npm test, exit 1;`);
    expect(await resumed.callTool("context_recall", { id: "all" })).toEqual({
      isError: true,
      text: expect.stringContaining("Nothing in this session has the id all."),
    });
  });

  test("parallel pages of a long log share the free tokens of a 32k window", async () => {
    const log = generateLines(20_000, (lineNumber) => `12:00:00 request ${lineNumber} completed`);
    const session = new RecallSession().addUserMessage("Run it.").addCompressedBash("make", log, "000000001");
    const pi = await openSession(session, { contextWindow: 32_000 });
    const calls = createCalls(...["1-", "5000-", "9000-"].map((lines) => ({ id: "000000001", lines })));
    const request = await pi.prompt("Read the log.", calls);
    expect(getResultTexts(request).slice(1)).toEqual(Array(3).fill(expect.stringContaining("Continue with id")));
    expect(estimateRequestTokens(request)).toBeLessThan(32_000 - 16_384);

    const lastRequest = await pi.prompt("Again.", { ...calls, promptTokens: 15_000 });
    expect(countTokens(getResultTexts(lastRequest).slice(-3).join(""))).toBeLessThan(1000);
  });

  test("an abort ends a backtracking pattern before its timeout", async () => {
    const pi = await openSession(new RecallSession().addCompressedBash("make", `${"a".repeat(60)}!`, "000000001"));
    pi.model.replies.push(createCalls({ id: "000000001", pattern: "^(a+)+$" }));
    await pi.send({ type: "prompt", message: "Search." });
    await pi.waitFor(({ type }) => type === "tool_execution_start");
    await pi.send({ type: "abort" });
    const { result } = await pi.waitFor(({ type }) => type === "tool_execution_end");
    expect(result.content[0].text).toContain("aborted");
  });

  test("after a prompt without the extension, only the user's choice keeps the tool off", async () => {
    const pi = await openSession(createSession());
    await pi.prompt("With the extension.");
    await pi.quit();
    const isToolDeclared = async (args: string[], command = pi.command) => {
      const resumed = await connectRpc({ ...pi, command }, args);
      return findRecallTool(await resumed.prompt("Continue.").finally(resumed.quit)) !== undefined;
    };
    const bareCommand = pi.command.filter((arg) => arg !== "-e" && arg !== REPOSITORY_ROOT);
    expect(await isToolDeclared([], bareCommand)).toBe(false);
    expect(await isToolDeclared(["--tools", host.name === "legacy" ? "read" : "-context_recall"])).toBe(false);
    expect(await isToolDeclared([])).toBe(true);
  });
});

describeEachHost("/context-search in a terminal", ["tmux"], (host) => {
  test("the user finds, reads, copies and restores a compacted item", async () => {
    const pi = await stopAfterTest(
      startTerminal(host, { session: createSession().entries, extensionSettings: ALERTS_DISABLED }),
    );
    pi.model.replies.push(createCalls({ query: "rounds half" }), { text: "Found it." });
    pi.submit("Which test?");
    const transcript = await pi.waitForText("Found it.");
    expect(transcript).toContain('recall "rounds half" · 1 of 1 hit');
    expect(transcript).not.toContain(FAILURE_LINE);
    const previousMessages = pi.model.requests.at(-1).messages;

    pi.submit("/context-search");
    await pi.waitForText(/\[History\][\s\S]*in context +user message · Which test\?/);
    pi.press("-l", "qy rounds");
    await pi.waitForText(/Search: qy rounds[\s\S]*> compacted +bash npm test, exit 1 · FAIL/);
    pi.press("Enter");
    await pi.waitForText(`61 ${FAILURE_LINE}`);
    pi.press("y");
    await pi.waitForText("Copied");
    expect(pi.tmux("show-buffer")).toBe(`${TEST_OUTPUT}\n\nCommand exited with code 1`);
    pi.press("r");
    await pi.waitForText("Restored ~");
    pi.press("C-c");
    await pi.waitForText("Restored to the context: bash npm test, exit 1");
    expect(pi.model.requestCount).toBe(2);

    pi.model.replies.push({ text: "I see it." });
    pi.submit("Look.");
    await pi.waitForText("I see it.");
    const { messages } = pi.model.requests.at(-1);
    expect(messages.slice(0, previousMessages.length)).toEqual(previousMessages);
    expect(getMessageText(messages.at(-2))).toContain(TEST_OUTPUT);
  });
});
