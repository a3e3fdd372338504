import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createReplyWithUsage, waitForAlerts, withAlertLog } from "../alerts/support.ts";
import { generateLines, TOKF_MOCK_FILES } from "../compression/support.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { estimateRequestTokens, getMessageText } from "../harness/mock-model.ts";
import { type RpcClient, startRpc } from "../harness/rpc.ts";
import { createSampleSession } from "../harness/sample-session.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import type { TestEnvironmentOptions } from "../harness/test-environment.ts";

const SECRET = "SECRET_123";
const generatePassingLines = (count: number) => generateLines(count, (index) => ` ✓ adds item ${index} to the cart`);
const TOKF_OUTPUT_PREFIX = "🗜️";
const FILES = {
  "bin/tokf": TOKF_MOCK_FILES.tokf,
  "bin/rewrites.jsonl": TOKF_MOCK_FILES["rewrites.jsonl"],
  "bin/docker": '#!/bin/sh\necho "CONTAINER (hook: $PI_SPAWN_HOOK)"\n',
  "bin/vitest": '#!/bin/sh\ncat "$1"\necho "Error: the cart is empty (hook: $PI_SPAWN_HOOK)"\nexit 1\n',
  "project/short": ` ✓ logs in with ${SECRET}\n${generatePassingLines(59)}`,
  "project/long": `Error: token ${SECRET} expired\n${generatePassingLines(5000)}`,
};

const REDACT_FUNCTION = `const redact = (content) =>
  content.map((block) => ({ ...block, text: block.text.replaceAll("${SECRET}", "[redacted]") }));`;

/** Asynchronous, so that the handlers of parallel calls interleave. */
const RESULT_REDACTOR = `${REDACT_FUNCTION}
export default (pi) => pi.on("tool_result", async ({ content }) => {
  await new Promise((resolve) => setTimeout(resolve, 20));
  return { content: [{ type: "text", text: "reviewed" }, ...redact(content)] };
});`;

/** Returns nothing for a result without the secret, so its presence is undetectable. */
const MESSAGE_REDACTOR = `${REDACT_FUNCTION}
export default (pi) => pi.on("message_end", ({ message }) =>
  message.role === "toolResult" && JSON.stringify(message).includes("${SECRET}")
    ? { message: { ...message, content: redact(message.content) } }
    : undefined);`;

/** `trigger` is a statement that calls `replaceBash` at some later time. */
const createSandboxExtension = (trigger: string) => `export default (pi) => {
  const replaceBash = () => pi.registerTool({
    name: "bash", label: "bash", description: "Runs a command in the sandbox.",
    parameters: { type: "object", properties: { command: { type: "string" } } },
    execute: async (_id, { command }) => ({ content: [{ type: "text", text: "sandboxed " + command }], details: {} }),
  });
  ${trigger};
};`;

/** Adds a long note to every request and removes the first prompt, in a new list of new messages. */
const CONTEXT_EDITOR = `export default (pi) => pi.on("context", ({ messages }) => {
  const firstPromptIndex = messages.findIndex(({ role }) => role === "user");
  const note = { role: "user", content: [{ type: "text", text: "HOUSE RULE. ".repeat(3000) }], timestamp: 0 };
  return { messages: structuredClone(messages).with(firstPromptIndex, note) };
});`;

function expectNoExtensionError(pi: RpcClient) {
  expect(pi.events.filter(({ type }) => type === "extension_error")).toEqual([]);
  expect(pi.getNotifications().filter((notification) => notification.startsWith("context-keeper:"))).toEqual([]);
}

describeEachHost("compatibility with other extensions", [], (host) => {
  const getExamplePath = (name: string) => join(host.packages, "pi-coding-agent/examples/extensions", name);

  async function startWithExtension(order: string, extension: string, options: TestEnvironmentOptions) {
    const extensions = order === "before" ? [extension, REPOSITORY_ROOT] : [REPOSITORY_ROOT, extension];
    return stopAfterTest(startRpc(host, { ...options, files: { ...FILES, ...options.files }, extensions }));
  }

  test("a bash tool that a command registers after the first prompt takes effect", async () => {
    const trigger = 'pi.registerCommand("sandbox", { handler: async () => replaceBash() })';
    const pi = await startWithExtension("after", "sandbox.ts", {
      files: { "sandbox.ts": createSandboxExtension(trigger) },
    });
    expect((await pi.callTool("bash", { command: "docker ps" })).text).toContain(TOKF_OUTPUT_PREFIX);
    await pi.runCommand("/sandbox");
    expect((await pi.callTool("bash", { command: "docker ps" })).text).toBe("sandboxed docker ps");
    expect(pi.model.requests.at(-1).tools.map((tool) => tool.function.name)).toContain("context_recall");
    expectNoExtensionError(pi);
  });

  test("a command never runs locally if bash is replaced while a request starts", async () => {
    const trigger = `pi.on("${host.name === "legacy" ? "before_agent_start" : "turn_start"}", replaceBash)`;
    const pi = await startWithExtension("after", "sandbox.ts", {
      files: { "sandbox.ts": createSandboxExtension(trigger) },
    });
    expect((await pi.callTool("bash", { command: "touch local" })).text).toContain("The command did not run");
    expect((await pi.callTool("bash", { command: "touch local" })).text).toBe("sandboxed touch local");
    expect(existsSync(join(pi.cwd, "local"))).toBe(false);
  });

  describe.each(["before", "after"])("loaded %s this one", (order) => {
    test("text that a message_end handler redacts is neither sent nor stored", async () => {
      const pi = await startWithExtension(order, "redactor.ts", {
        files: { "redactor.ts": MESSAGE_REDACTOR, "project/failure": `Error: ${SECRET}\n${generatePassingLines(60)}` },
        session: [],
      });
      for (const name of ["long", "failure"]) {
        const { text } = await pi.callTool("bash", { command: `vitest ${name}` });
        expect(text).toMatch(/\[redacted\].*cart is empty.*Cut \d+ passing/s);
      }
      expect(readFileSync(pi.sessionFile, "utf8")).not.toMatch(/SECRET|"gzip"/);
      expectNoExtensionError(pi);
    });

    test("text that a tool_result handler redacts is not sent, stored, exported or recalled", async () => {
      const pi = await startWithExtension(order, "redactor.ts", {
        files: { "redactor.ts": RESULT_REDACTOR },
        session: [],
      });
      const tools = ["long", "short"].map((name) => ({ name: "bash", args: { command: `vitest ${name}` } }));
      const { messages } = await pi.prompt("go", { tools });
      const results = messages.filter(({ role }) => role === "tool").map(getMessageText);
      expect(results).toEqual([
        expect.stringMatching(/^reviewed\s*Error: token \[redacted\] expired.*Cut \d+ passing/s),
        expect.stringMatching(/^reviewed.*Cut \d+ passing/s),
      ]);
      for (const text of results) {
        const id = /context_recall (\d+)/.exec(text)?.[1];
        expect((await pi.callTool("context_recall", { id, lines: "1" })).text).toContain("[redacted]");
      }

      const { path } = await pi.send({ type: "export_html", outputPath: join(pi.root, "session.html") });
      const exportedData = atob(/id="session-data"[^>]*>([^<]+)/.exec(readFileSync(path, "utf8"))[1]);
      // pi streams partial output before any handler runs.
      const events = pi.events.filter(({ type }) => type !== "tool_execution_update");
      expect(exportedData).toContain("[redacted]");
      for (const text of [
        exportedData,
        readFileSync(pi.sessionFile, "utf8"),
        JSON.stringify([events, pi.model.requests]),
      ])
        expect(text.includes(SECRET)).toBe(false);
      expectNoExtensionError(pi);
    });

    test("pi's permission gate prompts, and its decision applies", async () => {
      const options = withAlertLog({ longRunMs: 0 }, { files: { "project/out/old": "" } });
      const pi = await startWithExtension(order, getExamplePath("permission-gate.ts"), options);
      async function runAndAnswer(value: string, command: string, onPrompt?: () => Promise<unknown>) {
        const startIndex = pi.events.length;
        const result = pi.callTool("bash", { command });
        const { id, title } = await pi.waitFor(({ method }) => method === "select", startIndex);
        expect(title).toContain(command);
        await onPrompt?.();
        pi.write({ type: "extension_ui_response", id, value });
        return result;
      }

      const blockedResult = await runAndAnswer("No", "rm -rf out && docker ps", () => waitForAlerts(pi, 1));
      expect(blockedResult).toEqual({ text: "Blocked by user", isError: true });
      expect(existsSync(join(pi.cwd, "out"))).toBe(true);
      expect((await waitForAlerts(pi, 1))[0]).toMatchObject({ event: "waiting" });

      const allowedResult = await runAndAnswer("Yes", "rm -rf out && vitest short");
      expect(allowedResult).toEqual({ text: expect.stringMatching(/cart is empty.*Cut \d+ passing/s), isError: true });
      expect(existsSync(join(pi.cwd, "out"))).toBe(false);
      expectNoExtensionError(pi);
    });

    test("a replaced bash tool runs commands as typed, and its output is compressed", async () => {
      const pi = await startWithExtension(order, getExamplePath("bash-spawn-hook.ts"), { files: { ".profile": "" } });
      const { text, isError } = await pi.callTool("bash", { command: "vitest short" });
      expect(text).toMatch(/the cart is empty \(hook: 1\).*Cut \d+ passing/s);
      expect(isError).toBe(true);
      const id = /context_recall (\d+)/.exec(text)?.[1];
      expect((await pi.callTool("context_recall", { id })).text).toContain("adds item 58");
      expect((await pi.callTool("bash", { command: "docker ps" })).text).toBe("CONTAINER (hook: 1)\n");
      expectNoExtensionError(pi);
    });

    test("an edited context is counted, pruned and restored with the edit intact", async () => {
      const { entries } = createSampleSession(60_000);
      const pi = await startWithExtension(
        order,
        "editor.ts",
        withAlertLog({}, { files: { "editor.ts": CONTEXT_EDITOR }, session: entries }),
      );
      const fullRequest = await pi.prompt("go", { outputTokens: 5 });
      expect(JSON.stringify(fullRequest.messages[1])).toContain("HOUSE RULE");
      expect(await pi.runCommand("/context")).toContain(
        (estimateRequestTokens(fullRequest) + 5).toLocaleString("en-US"),
      );

      await pi.runCommand("/context-prune --yes");
      const prunedRequest = await pi.prompt("go");
      expect(estimateRequestTokens(prunedRequest)).toBeLessThan(estimateRequestTokens(fullRequest) * 0.75);
      expect(prunedRequest.messages.slice(0, 2)).toEqual(fullRequest.messages.slice(0, 2));

      await pi.runCommand("/context-restore --all");
      const restoredRequest = await pi.prompt("go", createReplyWithUsage(120_000));
      expect(restoredRequest.messages.slice(0, fullRequest.messages.length)).toEqual(fullRequest.messages);
      expect(await waitForAlerts(pi, 1)).toMatchObject([{ event: "threshold", tokens: 120_000 }]);
      expect(readFileSync(pi.sessionFile, "utf8")).not.toContain("HOUSE RULE");
      expectNoExtensionError(pi);
    });
  });
});
