import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sumTokens } from "../../src/accounting/allocation.ts";
import { ALERTS_DISABLED, readExport, runWithDialogResponse } from "../harness/commands.ts";
import { generateSource } from "../harness/fixtures.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { runToExit, startRpc } from "../harness/rpc.ts";
import { createSampleSession } from "../harness/sample-session.ts";
import { countSampleTokens } from "../harness/session-builder.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { createTestEnvironment } from "../harness/test-environment.ts";

const createReadResponse = (path) => ({ tools: [{ name: "read", args: { path } }] });
const getItemsOfKind = ({ items }, kind) => items.filter((item) => item.kind === kind);
const getLabelsBySource = (items) =>
  Object.fromEntries(
    Map.groupBy(items, ({ source }) => source)
      .entries()
      .map(([source, group]) => [source, group.map(({ label }) => label)]),
  );
const MCP_SERVER_PATH = join(REPOSITORY_ROOT, "test/fixtures/mcp/server.mjs");

describeEachHost("the tracker", [], (host) => {
  const start = (options = {}) =>
    stopAfterTest(
      startRpc(host, {
        extensionSettings: ALERTS_DISABLED,
        ...options,
        files: { "project/a.ts": generateSource(200), ...options.files },
      }),
    );

  test("before the first response /context gives a marked estimate; after it, the provider's total", async () => {
    const pi = await start();
    expect(await pi.runCommand("/context")).toMatch(/~[\d,]+ \/ 200,000 .*estimated/);
    await pi.prompt(
      "go",
      { ...createReadResponse("a.ts"), promptTokens: 1600, outputTokens: 60 },
      { promptTokens: 4160, outputTokens: 5 },
    );
    expect(await pi.runCommand("/context")).toMatch(/: 4,165 \/ 200,000 [\s\S]*179,451 safe tokens left/);
    const report = await readExport(pi);
    expect(report).toMatchObject({ version: 1, totalTokens: 4165, contextWindow: 200_000 });
    expect(sumTokens(report.items)).toBe(4165);
    const toolCallId = pi.model.requests.at(-1).messages.at(-1).tool_call_id;
    expect(getItemsOfKind(report, "toolResult")).toEqual([
      {
        kind: "toolResult",
        category: "tools",
        label: "read a.ts",
        tokens: 2500,
        measured: true,
        source: "pi",
        toolCallId,
      },
    ]);
  });

  test("every part of the prompt, every tool and every result has its source", async () => {
    const extension = `export default (pi) => {
      for (const [name, wordCount] of [["tiny", 1], ["huge", 2000]])
        pi.registerTool({ name, label: name, description: "word ".repeat(wordCount), promptSnippet: "Does it.",
          promptGuidelines: ["Prefer " + name + "."], parameters: { type: "object", properties: {} },
          execute: async () => ({ content: [{ type: "text", text: "sunny" }] }) });
      pi.on("before_agent_start", (event) => ({ systemPrompt: event.systemPrompt + "\\n" + "Be brief. ".repeat(100) }));
    }`;
    const createSkill = (name) =>
      `---\nname: ${name}\ndescription: Handles <${name}> & more.\n---\n${generateSource(30)}`;
    const files = {
      "weather.ts": extension,
      "project/AGENTS.md": generateSource(50),
      "agent/APPEND_SYSTEM.md": "Answer in French.\n",
      "agent/skills/pdf/SKILL.md": createSkill("pdf"),
      "agent/skills/lint/SKILL.md": createSkill("lint"),
    };
    const pi = await start({ files, extensions: [REPOSITORY_ROOT, "weather.ts"] });
    const skillRead = createReadResponse(join(pi.agentDir, "skills/pdf/SKILL.md"));
    await pi.prompt("go", skillRead, { tools: [{ name: "tiny", args: {} }] });
    const { items } = await readExport(pi);
    expect(getLabelsBySource(items)).toMatchObject({
      pi: expect.arrayContaining(["base system prompt", "skill list", "read tool schema", "bash tool schema"]),
      "file AGENTS.md": ["AGENTS.md"],
      [`file ${join(pi.agentDir, "APPEND_SYSTEM.md")}`]: [expect.stringContaining("APPEND_SYSTEM.md")],
      "skill lint": ["skill list: lint"],
      "skill pdf": ["skill list: pdf", "skill pdf", "skill pdf"],
      "extension weather": [
        "tiny prompt text",
        "huge prompt text",
        "tiny tool schema",
        "huge tool schema",
        "tiny",
        "tiny",
      ],
      "extension (unidentified)": ["extensions' prompt additions"],
    });
    const getTokens = (label) => items.find((item) => item.label === label).tokens;
    expect([getTokens("tiny tool schema") < 60, getTokens("huge tool schema") > 1500]).toEqual([true, true]);
  });

  test("a session that is resumed with more tools counts them at once", async () => {
    const extension = `export default (pi) => pi.registerTool({ name: "huge", label: "huge", description: "word ".repeat(5000), parameters: { type: "object", properties: {} }, execute() {} })`;
    const session = createSampleSession(10_000);
    const pi = await start({
      session: session.entries,
      files: { "other.ts": extension },
      extensions: [REPOSITORY_ROOT, "other.ts"],
    });
    const { items, totalTokens } = await readExport(pi);
    expect(items.find(({ label }) => label === "huge tool schema").tokens).toBeGreaterThan(4500);
    expect([totalTokens > session.tokens + 4000, sumTokens(items)]).toEqual([true, totalTokens]);
  });

  test("without usage from the provider, the total is an estimate of the whole request", async () => {
    const pi = await start();
    const request = await pi.prompt("go", { ...createReadResponse("a.ts"), promptTokens: 0 }, { promptTokens: 0 });
    const { items, totalTokens } = await readExport(pi);
    expect(totalTokens / countSampleTokens(JSON.stringify(request))).toBeCloseTo(1, 0);
    expect([sumTokens(items), items.some(({ measured }) => measured)]).toEqual([totalTokens, false]);
  });

  // pi 0.73 has neither MCP nor virtual models.
  if (host.name === "current") {
    test("declared and codemode tools belong to their MCP servers", async () => {
      const server = { command: process.execPath, args: [MCP_SERVER_PATH, MCP_SERVER_PATH] };
      const mcpServers = { "my-docs": { ...server, exposure: "direct" }, wiki: server };
      const pi = await start({ files: { "agent/mcp.json": JSON.stringify({ mcpServers }) } });
      await pi.prompt("go", { tools: [{ name: "mcp__my_docs__search", args: {} }] });
      const labels = getLabelsBySource((await readExport(pi)).items);
      expect(labels["MCP server my-docs"]).toEqual(
        expect.arrayContaining(["mcp__my_docs__fetch tool schema", "mcp__my_docs__search"]),
      );
      expect(labels["MCP server wiki"]).toContain("mcp__wiki prompt text");
      expect(labels["extension (unidentified)"]).toBeUndefined();
    });

    test("a virtual model without a window has the window of the model that responded", async () => {
      const extension = `export default (pi) => pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
        route: (_request, ctx) => ({ model: ctx.modelRegistry.find("scripted", "other"), thinkingLevel: "off" }) })`;
      const pi = await start({
        contextWindow: 64_000,
        files: { "router.ts": extension },
        extensions: [REPOSITORY_ROOT, "router.ts"],
      });
      await pi.send({ type: "set_model", provider: "router", modelId: "auto" });
      await pi.prompt("go", { promptTokens: 3000, outputTokens: 5 });
      expect(await readExport(pi)).toMatchObject({ totalTokens: 3005, contextWindow: 64_000 });
    });
  }

  test.each([
    ["the context", 'pi.on("context", ({ messages }) => ({ messages: rewriteMessages(messages, "toolResult") }))'],
    [
      "the payload",
      'pi.on("before_provider_request", ({ payload }) => ({ ...payload, messages: rewriteMessages(payload.messages, "tool") }))',
    ],
  ])("the changes of a later extension to %s are counted", async (_name, subscription) => {
    const extension = `const toContent = (text) => [{ type: "text", text }];
      const rewriteMessages = (messages, role) => [
        ...messages.map((message) => (message.role === role ? { ...message, content: toContent("redacted") } : message)),
        { role: "user", content: toContent("Remember the style guide. ".repeat(100)), timestamp: 1 },
      ];
      export default (pi) => void ${subscription};`;
    const pi = await start({ files: { "other.ts": extension }, extensions: [REPOSITORY_ROOT, "other.ts"] });
    await pi.prompt("go", createReadResponse("a.ts"));
    const report = await readExport(pi);
    expect(getItemsOfKind(report, "toolResult")[0].tokens).toBeLessThan(30);
    expect(getItemsOfKind(report, "injected")).toEqual([
      expect.objectContaining({ label: expect.stringContaining("style guide"), tokens: expect.closeTo(600, -3) }),
    ]);
    expect([sumTokens(report.items), getItemsOfKind(report, "unattributed")]).toEqual([report.totalTokens, []]);
  });

  test("a tool that is switched on between two responses is not assigned to a message", async () => {
    const extension = `export default (pi) => pi.registerCommand("more", { handler: async () => pi.setActiveTools([...pi.getActiveTools(), "ls"]) })`;
    const pi = await start({ files: { "other.ts": extension }, extensions: [REPOSITORY_ROOT, "other.ts"] });
    await pi.prompt("one");
    await pi.prompt(generateSource(60));
    await pi.runCommand("/more");
    await pi.prompt(generateSource(60));
    expect(
      getItemsOfKind(await readExport(pi), "user")
        .slice(1)
        .map(({ measured }) => measured),
    ).toEqual([true, false]);
  });

  test("after a compaction the total is an estimate without the history, and a fork is counted separately", async () => {
    const pi = await start({ session: createSampleSession(90_000).entries });
    await pi.send({ type: "compact" });
    expect(await pi.runCommand("/context")).toContain("estimated until the next response");
    const report = await readExport(pi);
    expect([report.totalTokens < 45_000, getItemsOfKind(report, "summary").length, sumTokens(report.items)]).toEqual([
      true,
      1,
      report.totalTokens,
    ]);
    const { messages } = await pi.send({ type: "get_fork_messages" });
    await pi.send({ type: "fork", entryId: messages[1].entryId });
    expect(getItemsOfKind(await readExport(pi), "user")).toHaveLength(1);
  });

  test("an export is private, replaces a file only after confirmation, and reports why a write failed", async () => {
    const pi = await start({ files: { "my notes.md": "mine" } });
    const notes = join(pi.root, "my notes.md");
    await pi.prompt("a question");
    await runWithDialogResponse(pi, '/context-export "~/my notes.md"', "confirm", () => ({ confirmed: false }));
    expect(readFileSync(notes, "utf8")).toBe("mine");
    await runWithDialogResponse(pi, "/context-export ../my notes.md", "confirm", () => ({ confirmed: true }));
    expect(readFileSync(notes, "utf8")).toMatch(/^## System prompt[\s\S]*a question[\s\S]*## Usage/);
    expect(statSync(notes).mode & 0o777).toBe(0o600);
    expect(await pi.runCommand("/context-export missing/a.json")).toMatch(
      /cannot write .*missing\/a\.json: no such file or directory/,
    );
    expect(await pi.runCommand("/context-export a.txt")).toContain(".md");
  });

  test("in print mode the commands work and write nothing to stdout", async () => {
    const environment = await createTestEnvironment(host, {
      session: createSampleSession(10_000).entries,
      files: { "project/old.json": "mine" },
    });
    const { stdout, stderr } = await runToExit(environment, [
      "-p",
      "/context",
      "/context-export new.json",
      "/context-export old.json",
      "hello",
    ]);
    const outcome = [
      stdout,
      existsSync(join(environment.cwd, "new.json")),
      readFileSync(join(environment.cwd, "old.json"), "utf8"),
    ];
    environment.remove();
    expect(outcome).toEqual(["done\n", true, "mine"]);
    expect(stderr).toMatch(/safe tokens left[\s\S]*old\.json exists/);
  });
});
