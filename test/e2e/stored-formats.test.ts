import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ALERTS_DISABLED } from "../harness/commands.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { getMessageText } from "../harness/mock-model.ts";
import { startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";

const readFixture = (name: string) => readFileSync(join(REPOSITORY_ROOT, "test/fixtures/stored-v1", name), "utf8");
const [, ...ENTRIES] = readFixture("session.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const generateSource = (name: string, lineCount = 40) =>
  Array.from({ length: lineCount }, (_, index) => `export const ${name}${index} = sum(order.lines, ${index});`).join(
    "\n",
  );
const summarizeMessage = (message) => [message.role, getMessageText(message), message.tool_calls];

describeEachHost("version 1 formats", [], (host) => {
  const openSession = () =>
    stopAfterTest(
      startRpc(host, { session: ENTRIES, extensionSettings: { ...ALERTS_DISABLED, pruning: { keepRecentTokens: 0 } } }),
    );

  test("a session sends the same history as the release that wrote it", async () => {
    const pi = await openSession();
    const expected = JSON.parse(readFixture("sent-messages.json")).map(summarizeMessage);
    const { messages } = await pi.prompt("Continue.");
    expect(messages.slice(1, expected.length + 1).map(summarizeMessage)).toEqual(expected);
    expect(pi.getNotifications()).toEqual([]);
  });

  test("every stored id recalls its content", async () => {
    const pi = await openSession();
    const recall = async (args) => (await pi.callTool("context_recall", args)).text;
    const findStubId = (label: string) => readFixture("sent-messages.json").match(`pruned: ${label}; \\w+ (\\d+)`)?.[1];
    const [plain, gzip] = ENTRIES.filter(({ customType }) => customType === "context-keeper:original");
    expect(await recall({ id: plain.data.id })).toContain(plain.data.text);
    expect(await recall({ id: gzip.data.id, pattern: "case_9999 " })).toContain("test cart::case_9999 ... ok");
    expect(await recall({ id: findStubId("read cart.ts") })).toContain(generateSource("cart"));
    expect(await recall({ id: findStubId("write text") })).toContain(generateSource("tax"));
    expect(await recall({ id: findStubId("edit text") })).toContain(generateSource("fixed", 10));
  });

  test("a restore returns the pruned content, and the pin survives another prune", async () => {
    const pi = await openSession();
    const getSentText = async () => JSON.stringify((await pi.prompt("Continue.")).messages);
    await pi.runCommand("/context-restore --all");
    expect(await getSentText()).toMatch(/cart39.*pinned39.*tax39.*fixed9/);
    await pi.runCommand("/context-prune --yes");
    const sentText = await getSentText();
    expect(sentText).toContain("pinned39");
    expect(sentText).not.toContain("cart39");
  });

  test("a settings file with every key loads without a warning", async () => {
    const text = readFixture("context-keeper.json");
    const pi = await stopAfterTest(startRpc(host, { files: { "agent/context-keeper.json": text } }));
    expect(pi.getNotifications()).toEqual([]);
    const expected = Object.entries(JSON.parse(text)).flatMap(([group, values]) =>
      Object.entries(values).map(
        ([name, value]) => `${group}.${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
      ),
    );
    expect(expected).toHaveLength(21);
    expect((await pi.runCommand("/context-settings")).split("\n")).toEqual(expect.arrayContaining(expected));
  });
});
