import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parsePayload } from "../../src/accounting/payload.ts";
import { ALERTS_DISABLED, readExport, runWithDialogResponse } from "../harness/commands.ts";
import { createPngBlock, createReadExchange, generateSource } from "../harness/fixtures.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { estimateRequestTokens, getMessageText } from "../harness/mock-model.ts";
import { connectRpc, startRpc } from "../harness/rpc.ts";
import { createSampleSession } from "../harness/sample-session.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { createTestEnvironment } from "../harness/test-environment.ts";

const findStubs = (request) => JSON.stringify(request).match(/\[pruned: [^\]]*\]/g) ?? [];
const getStubId = (stub) => /context_recall (\d+)/.exec(stub)[1];
const getConversation = ({ messages }) =>
  messages.filter(({ role }) => role === "user" || role === "assistant").map(getMessageText);
const countCompactions = (pi) => pi.events.filter((event) => event.type === "compaction_end" && event.result).length;

const PRUNING_ONLY = { ...ALERTS_DISABLED, compaction: { enabled: false } };
const AUTO_SETTINGS = { ...PRUNING_ONLY, pruning: { auto: true } };
const createRead = (path, id?) => ({ name: "read", args: { path }, id });

/** Commands that RPC lacks. */
const NAVIGATION_EXTENSION = `export default (pi) => {
  pi.registerCommand("reload-extensions", { handler: (_args, ctx) => ctx.reload() });
  pi.registerCommand("goto", { handler: (id, ctx) => ctx.navigateTree(id) });
}`;

describeEachHost("pruning", [], (host) => {
  const session = createSampleSession(90_000);
  const startPi = (options = {}) =>
    stopAfterTest(
      startRpc(host, {
        session: session.entries,
        extensionSettings: PRUNING_ONLY,
        files: { "nav.ts": NAVIGATION_EXTENSION },
        extensions: [REPOSITORY_ROOT, "nav.ts"],
        ...options,
      }),
    );

  test("a prune removes most of the request, keeps the conversation, is byte-stable, and is restored exactly", async () => {
    const pi = await startPi({ extensionSettings: { compaction: { enabled: false } } });
    const original = await pi.prompt("one");
    const history = readFileSync(pi.sessionFile, "utf8");
    const preview = await runWithDialogResponse(pi, "/context-prune", "confirm", () => ({ confirmed: false }));
    expect(preview.message).toMatch(
      /frees ~[\d.]+k[\s\S]*superseded[\s\S]*prompt cache is rebuilt for ~[\d.]+k tokens \(about \$/,
    );
    expect(readFileSync(pi.sessionFile, "utf8")).toBe(history);

    const statusBefore = pi.getStatus();
    const { requestCount } = pi.model;
    await pi.runCommand("/context-prune --yes");
    expect(pi.model.requestCount, "an idle prune starts no turn").toBe(requestCount);
    const predicted = (await readExport(pi)).totalTokens;
    expect(pi.getStatus()).not.toBe(statusBefore);
    const [pruned, next] = [await pi.prompt("two"), await pi.prompt("three")];
    expect(JSON.stringify(pruned).length / JSON.stringify(original).length).toBeLessThan(0.45);
    expect(Math.abs((await readExport(pi)).totalTokens / predicted - 1)).toBeLessThan(0.3);
    expect([pruned.model, pruned.tools]).toEqual([original.model, original.tools]);
    expect(getConversation(pruned).slice(0, getConversation(original).length)).toEqual(getConversation(original));
    expect(JSON.stringify(next.messages.slice(0, pruned.messages.length))).toBe(JSON.stringify(pruned.messages));

    await pi.runCommand("/context-restore --all");
    const restored = await pi.prompt("four");
    expect(JSON.stringify({ ...restored, messages: restored.messages.slice(0, original.messages.length) })).toBe(
      JSON.stringify(original),
    );
    expect(readFileSync(pi.sessionFile, "utf8").startsWith(history)).toBe(true);
  });

  test("stubs follow the branch and survive reload, fork and resume; pi opens the session without the extension", async () => {
    const pi = await startPi();
    await pi.runCommand("/context-prune --yes");
    const stubs = findStubs(await pi.prompt("one"));
    expect(stubs.length).toBeGreaterThan(20);
    const prunedLeaf = JSON.parse(readFileSync(pi.sessionFile, "utf8").trim().split("\n").at(-1)).id;
    await pi.runCommand(`/goto ${session.entries.at(-1).id}`);
    expect(findStubs(await pi.prompt("elsewhere"))).toEqual([]);
    await pi.runCommand(`/goto ${prunedLeaf}`);
    await pi.runCommand("/reload-extensions");
    expect(findStubs(await pi.prompt("two"))).toEqual(stubs);
    const { messages } = await pi.send({ type: "get_fork_messages" });
    await pi.send({ type: "fork", entryId: messages.at(-1).entryId });
    expect(findStubs(await pi.prompt("forked"))).toEqual(stubs);
    await pi.quit();

    const resumed = await stopAfterTest(connectRpc(pi));
    expect(findStubs(await resumed.prompt("resumed"))).toEqual(stubs);
    await resumed.quit();
    const baseline = await stopAfterTest(connectRpc({ ...pi, command: pi.command.slice(0, pi.command.indexOf("-e")) }));
    expect(JSON.stringify(await baseline.prompt("baseline"))).toContain(
      JSON.stringify(session.entries[2].message.content[0].text),
    );
  });

  test("a stub's id recalls its content, also after a compaction", async () => {
    const pi = await startPi();
    await pi.runCommand("/context-prune --yes");
    const stubs = findStubs(await pi.prompt("one"));
    await pi.send({ type: "compact" });
    const recallStub = async (stub) => (await pi.callTool("context_recall", { id: Number(getStubId(stub)) })).text;
    const writeCall = session.entries.find(({ message }) => message.content[0].name === "write").message.content[0];
    expect(await recallStub(stubs[0])).toContain(session.entries[2].message.content[0].text);
    expect(await recallStub(stubs.find((stub) => stub.includes("write text")))).toContain(writeCall.arguments.content);
  });

  test.each(["", "read:0"])("parallel calls with the id %j get their own stubs and content", async (id) => {
    const names = ["cart", "tax", "stock"];
    const builder = new SessionBuilder().addUserMessage("Go.");
    builder.addResponse(
      "",
      names.map((name) => createReadExchange(`${name}.ts`, generateSource(50, name))),
    );
    const [, response, ...results] = builder.entries.map(({ message }) => message);
    for (const call of response.content) call.id = id;
    for (const result of results) Object.assign(result, { toolCallId: id, timestamp: results[0].timestamp });
    const pi = await startPi({
      session: builder.addResponse("Done.").entries,
      extensionSettings: { ...PRUNING_ONLY, pruning: { keepRecentTokens: 0 } },
      files: { "project/new.ts": generateSource(50, "fresh") },
      extensions: [REPOSITORY_ROOT],
    });
    await pi.runCommand("/context-prune --yes");
    const request = await pi.prompt("one", { tools: [createRead("new.ts", id)] });
    const stubs = findStubs(request);
    expect(stubs).toEqual(names.map((name) => expect.stringContaining(`read ${name}.ts`)));
    expect(JSON.stringify(request)).toContain("fresh49");
    for (const [index, name] of names.entries())
      expect((await pi.callTool("context_recall", { id: getStubId(stubs[index]) })).text).toContain(`${name}49`);
  });

  test("a stub in the arguments of any tool is blocked, but code that resembles one is not", async () => {
    const pi = await startPi({ files: { "project/a.ts": "old" }, extensions: [REPOSITORY_ROOT] });
    await pi.runCommand("/context-prune --yes");
    const [stub] = findStubs(await pi.prompt("one"));
    const blocked = { isError: true, text: expect.stringContaining("not file content") };
    expect(await pi.callTool("write", { path: "b.ts", content: `// head\n${stub}\n` })).toEqual(blocked);
    expect(await pi.callTool("edit", { path: "a.ts", edits: [{ oldText: "old", newText: stub }] })).toEqual(blocked);
    expect(await pi.callTool("bash", { command: `cat > a.ts <<'END'\n${stub}\nEND` })).toEqual(blocked);
    const code = "log(`[pruned: $" + "{count} branches]`);";
    expect((await pi.callTool("write", { path: "c.ts", content: code })).isError).toBe(false);
    expect([readFileSync(join(pi.cwd, "a.ts"), "utf8"), existsSync(join(pi.cwd, "b.ts"))]).toEqual(["old", false]);
  });

  test("/context-restore restores the selected group, and --all warns if the result would not fit", async () => {
    const pi = await startPi({ contextWindow: 70_000 });
    await pi.runCommand("/context-prune --yes");
    // The last response's usage exceeds the window, so pi starts an overflow compaction, which is cancelled.
    const request = await pi.prompt("one");
    expect(getConversation(request).at(-2)).toBe(session.entries.at(-1).message.content[0].text);
    const stubs = findStubs(request);
    const { options } = await runWithDialogResponse(pi, "/context-restore read", "select", ({ options }) => ({
      value: options[0],
    }));
    const label = /read \S+/.exec(options[0])[0];
    const warning = await runWithDialogResponse(pi, "/context-restore --all", "confirm", () => ({ confirmed: false }));
    expect(warning.message).toContain("would not fit");
    expect(findStubs(await pi.prompt("two"))).toEqual(stubs.filter((stub) => !stub.includes(label)));
    expect(countCompactions(pi)).toBe(0);
  });

  test("an entry from a newer version is ignored, with one warning", async () => {
    const builder = new SessionBuilder()
      .addUserMessage("Go.")
      .addResponse("", [createReadExchange("a.ts")])
      .addResponse("Done.");
    const { timestamp, toolCallId } = builder.entries[2].message;
    const data = { version: 2, prune: { [`result:${timestamp}:${toolCallId}`]: "[pruned: later]" } };
    for (const _ of [1, 2]) builder.entry("custom", { customType: "context-keeper:prune", data });
    const pi = await startPi({ session: builder.entries });
    expect(findStubs(await pi.prompt("one"))).toEqual([]);
    expect(pi.getNotifications()).toEqual([expect.stringContaining("newer version")]);
  });

  test("pruning.auto prunes once within a run, keeps unsent parallel results, and keeps the output limit", async () => {
    const pi = await startPi({
      extensionSettings: AUTO_SETTINGS,
      contextWindow: 120_000,
      files: { "project/a.ts": generateSource(1000, "first"), "project/b.ts": generateSource(1000, "second") },
      extensions: [REPOSITORY_ROOT],
    });
    const parallelReads = { tools: [createRead("a.ts"), createRead("b.ts")] };
    await pi.prompt("one", { ...parallelReads, promptTokens: 95_000 }, parallelReads);
    const { requests } = pi.model;
    const prunedRequest = requests.find((request) => findStubs(request).length > 20);
    expect(prunedRequest.messages.slice(-2).map(getMessageText)).toEqual([
      expect.stringContaining("first999"),
      expect.stringContaining("second999"),
    ]);
    expect(Math.max(...requests.map(estimateRequestTokens))).toBeLessThan(120_000 - 16_384);
    expect(requests.map((request) => request.max_completion_tokens)).toEqual([8192, 8192, 8192]);
    expect(countCompactions(pi)).toBe(0);
    expect(pi.getNotifications()).toEqual([expect.stringMatching(/Pruned \d+ items.*in place of auto-compaction/)]);
  });

  test("pruning.auto works in a 32k window", async () => {
    const names = Array.from({ length: 12 }, (_, index) => `file${index}.ts`);
    const pi = await startPi({
      session: [],
      extensionSettings: AUTO_SETTINGS,
      contextWindow: 32_768,
      files: Object.fromEntries(names.map((name) => [`project/${name}`, generateSource(250)])),
      extensions: [REPOSITORY_ROOT],
    });
    const request = await pi.prompt("one", ...names.map((name) => ({ tools: [createRead(name)] })));
    expect(findStubs(request).length).toBeGreaterThan(5);
    expect([pi.model.requestCount, countCompactions(pi)]).toEqual([13, 0]);
  });

  test("pruning.auto claims nothing after an overflow, which pi's compaction recovers from", async () => {
    const pi = await startPi({ extensionSettings: AUTO_SETTINGS, contextWindow: 120_000 });
    const overflow = { status: 400, text: "prompt is too long: 130000 tokens > 120000 maximum" };
    await pi.prompt(generateSource(2000), overflow);
    await pi.waitFor((event) => event.type === "compaction_end" && event.result);
    expect(pi.getNotifications().join()).not.toContain("Pruned");
  });

  test("pruning.auto replaces a compaction that is due on resume, but not /compact", async () => {
    const pi = await startPi({
      extensionSettings: AUTO_SETTINGS,
      contextWindow: 100_000,
    });
    expect(findStubs(await pi.prompt("one")).length).toBeGreaterThan(20);
    expect(countCompactions(pi)).toBe(0);
    await pi.send({ type: "compact" });
    expect(countCompactions(pi)).toBe(1);
  });

  test("/compact right after a prune is not cancelled", async () => {
    const pi = await startPi({ contextWindow: 100_000 });
    await pi.runCommand("/context-prune --yes");
    await pi.send({ type: "compact" });
    expect(countCompactions(pi)).toBe(1);
  });

  test.each([
    ["off", {}],
    ["on but frees too little", { auto: true, keepRecentTokens: 80_000 }],
  ])("pi compacts as usual where pruning.auto is %s", async (_name, pruning) => {
    const pi = await startPi({ extensionSettings: { ...PRUNING_ONLY, pruning }, contextWindow: 100_000 });
    expect([findStubs(await pi.prompt("one")), countCompactions(pi)]).toEqual([[], 1]);
  });

  test.each(["anthropic-messages", "openai-responses", "openai-completions", "google-generative-ai"])(
    "the %s request stays valid",
    async (api) => {
      const signature =
        api === "openai-responses"
          ? '{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2lnbmVk"}'
          : api === "openai-completions"
            ? "reasoning_content"
            : "c2lnbmVk";
      const edit = {
        name: "edit",
        args: { path: "a.ts", edits: [{ oldText: generateSource(50), newText: generateSource(60) }] },
        result: "ok",
      };
      const signed = new SessionBuilder()
        .addUserMessage("Go.")
        .addResponse("", [createReadExchange("a.ts"), edit], { thinking: "Let me see.", with: { api } });
      signed.entries[1].message.content[0].thinkingSignature = signature;
      signed.entries[2].message.content.push(createPngBlock(900, 900));
      signed.addResponse("Done.", [], { with: { api } });
      const environment = await createTestEnvironment(host, {
        session: signed.entries,
        extensionSettings: { ...PRUNING_ONLY, pruning: { keepRecentTokens: 0 } },
        settings: { retry: { enabled: false } },
      });
      const modelsFile = join(environment.agentDir, "models.json");
      writeFileSync(modelsFile, readFileSync(modelsFile, "utf8").replace("openai-completions", api));
      environment.model.fallback = () => ({ status: 400, text: "only the request matters" });
      const pi = await stopAfterTest(connectRpc(environment));

      const original = await pi.prompt("one");
      await pi.runCommand("/context-prune --yes");
      const pruned = await pi.prompt("two");
      const [before, after] = [original, pruned].map(
        (request) => (kind) => parsePayload(request).blocks.filter((block) => block.kind === kind),
      );
      const getIds = (blocks) => blocks.map(({ callId }) => callId);
      expect([getIds(after("call")), getIds(after("result"))]).toEqual([
        getIds(before("call")),
        getIds(before("call")),
      ]);
      expect(after("result").map(({ text }) => text)).toEqual([
        expect.stringMatching(/^\[pruned: read a\.ts.*\]$/),
        "ok",
      ]);
      expect(JSON.parse(after("call")[1].text)).toEqual({
        path: "a.ts",
        edits: [{ oldText: "[pruned]", newText: expect.stringContaining("context_recall") }],
      });
      expect([after("thinking"), after("image"), after("tool"), after("system")]).toEqual([
        before("thinking"),
        [],
        before("tool"),
        before("system"),
      ]);
      expect([after("thinking").length, after("tool").length, after("system").length > 0]).toEqual([1, 5, true]);
      expect(JSON.stringify(pruned)).toContain(api === "openai-completions" ? signature : "c2lnbmVk");
    },
  );
});
