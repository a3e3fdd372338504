import { expect, test } from "vitest";
import { ALERTS_DISABLED, readExport, runWithDialogResponse } from "../harness/commands.ts";
import { generateSource } from "../harness/fixtures.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { startPrefixBoundModel } from "../harness/prefix-bound-model.ts";
import { connectRpc, startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";

/** Changes the tools with the entry that the inspector appends, and without any entry. */
const TOOL_SWITCH_EXTENSION = `export default (pi) => {
  const disableTool = (name) => pi.setActiveTools(pi.getActiveTools().filter((toolName) => toolName !== name));
  pi.registerCommand("disable-unrecorded", { handler: async (name) => disableTool(name) });
  pi.registerCommand("disable", { handler: async (name) => {
    disableTool(name);
    pi.appendEntry("context-keeper:tools", { version: 1, toolNames: [name], enabled: false });
  } });
}`;
const FILE_NAMES = ["a.ts", "b.ts", "c.ts"];
const createReads = () => FILE_NAMES.map((path) => ({ tool: { name: "read", args: { path } } }));

describeEachHost("thinking that is bound to its prefix", [], (host) => {
  async function startSession(pruning = {}) {
    const model = await stopAfterTest(startPrefixBoundModel());
    const pi = await stopAfterTest(
      startRpc(host, {
        session: [],
        providers: { gateway: model.createProvider(["anthropic/claude-opus-5.5"]) },
        args: ["--provider", "gateway", "--model", "anthropic/claude-opus-5.5", "--thinking", "high"],
        settings: { compaction: { keepRecentTokens: 2000 }, retry: { enabled: false } },
        extensionSettings: { ...ALERTS_DISABLED, pruning: { keepRecentTokens: 0, ...pruning } },
        files: {
          "switch.ts": TOOL_SWITCH_EXTENSION,
          ...Object.fromEntries(FILE_NAMES.map((name) => [`project/${name}`, generateSource(300, name[0])])),
        },
        extensions: [REPOSITORY_ROOT, "switch.ts"],
      }),
    );
    /** Resolves to the number of thinking blocks in the prompt's last request. */
    const countThinking = async (client, ...replies) => {
      model.replies.push(...replies);
      await client.prompt("Continue.");
      return model.requests.at(-1).signatures.length;
    };
    const getRejections = () => model.requests.filter(({ isRejected }) => isRejected);
    return { model, pi, countThinking, getRejections };
  }

  test("no request is rejected after a prune, a resume or a restore, and the user is told of the loss", async () => {
    const { model, pi, countThinking, getRejections } = await startSession();
    expect(await countThinking(pi, ...createReads())).toBe(3);
    await pi.runCommand("/context-prune --yes");
    await pi.runCommand("/context-restore --all");
    expect(await countThinking(pi), "a prune that no request contained").toBe(4);

    // Only the first response precedes every pruned result.
    expect(await pi.runCommand("/context-prune --yes")).toContain("loses its thinking from 4 earlier responses");
    const estimatedTokens = (await readExport(pi)).totalTokens;
    expect(await countThinking(pi)).toBe(1);
    const { body } = model.requests.at(-1);
    const sentTokens = JSON.stringify([body.system, body.tools, body.messages]).length / 4;
    expect(Math.abs(estimatedTokens - sentTokens)).toBeLessThan(600);
    expect(await countThinking(pi)).toBe(2);
    await pi.quit();

    const resumed = await stopAfterTest(connectRpc(pi));
    expect(await countThinking(resumed)).toBe(3);
    expect(await resumed.runCommand("/context-restore --all")).toContain("loses its thinking from 3 earlier responses");
    expect([await countThinking(resumed), await countThinking(resumed)]).toEqual([1, 2]);

    const pruneWhileStreaming = { waitUntil: () => resumed.runCommand("/context-prune --yes") };
    await countThinking(resumed, pruneWhileStreaming);
    expect([await countThinking(resumed), await countThinking(resumed)]).toEqual([1, 2]);
    expect(getRejections()).toEqual([]);
  });

  test("/context-restore undoes a compaction from the picker, by name and with --all", async () => {
    const { model, pi, countThinking, getRejections } = await startSession();
    for (let runIndex = 0; runIndex < 4; runIndex++) await countThinking(pi, ...createReads());
    const countSentReads = async () => {
      await countThinking(pi);
      const blocks = model.requests.at(-1).body.messages.flatMap(({ content }) => content);
      return blocks.filter((block) => block.type === "tool_result" && JSON.stringify(block).includes("lines, 299"))
        .length;
    };
    expect(await pi.runCommand("/context-restore compaction")).toContain("no compaction");
    const restoreFromPicker = () =>
      runWithDialogResponse(pi, "/context-restore", "select", ({ options }) => ({ value: options[0] }));
    for (const undoCompaction of [restoreFromPicker, () => pi.runCommand("/context-restore compaction")]) {
      await pi.runCommand("/context-compact --yes");
      expect(await countSentReads()).toBeLessThan(12);
      await undoCompaction();
      expect(await countSentReads()).toBe(12);
    }
    await pi.runCommand("/context-compact --yes");
    await pi.runCommand("/context-prune --yes");
    await countThinking(pi);
    await pi.runCommand("/context-restore --all");
    expect(await countSentReads()).toBe(12);
    expect(getRejections()).toEqual([]);
  });

  test("a compaction and a tool switch are handled with pruning off, and an unknown change fails only once", async () => {
    const { pi, countThinking, getRejections } = await startSession({ enabled: false });
    await countThinking(pi, ...createReads());
    await countThinking(pi, ...createReads());
    await pi.send({ type: "compact" });
    expect([await countThinking(pi), await countThinking(pi)]).toEqual([0, 1]);
    await pi.runCommand("/disable write");
    expect([await countThinking(pi), await countThinking(pi)]).toEqual([0, 1]);
    expect(getRejections()).toEqual([]);

    await pi.runCommand("/disable-unrecorded edit");
    await countThinking(pi);
    expect([await countThinking(pi), await countThinking(pi), getRejections().length]).toEqual([0, 1, 1]);
  });
});
