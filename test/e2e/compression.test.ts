import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { generateLines, getOutputFixture } from "../compression/support.ts";
import { CURRENT_HOST, REPOSITORY_ROOT } from "../harness/hosts.ts";
import { getMessageText } from "../harness/mock-model.ts";
import { runToExit, startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { createTestEnvironment } from "../harness/test-environment.ts";

const FAILING_RUN = getOutputFixture("vitest-one-failure");
const EARLY_ERROR = "Error: config.json is missing";
const generatePassingLines = (count: number) => generateLines(count, (index) => ` ✓ adds item ${index} to the cart`);
const SHORT_LOG = generatePassingLines(40);
const LONG_LOG = `${EARLY_ERROR}\n${generatePassingLines(5000)}`;

/** `vitest NAME [SECONDS]` prints the file NAME, sleeps, and fails. */
const FILES = {
  "bin/vitest": '#!/bin/sh\ncat "$1"\nsleep "0$2"\nexit 1\n',
  "project/failing": FAILING_RUN.output,
  "project/short": SHORT_LOG,
  "project/long": LONG_LOG,
};

const getRecallId = (text: string) => /context_recall (\d+)\]$/.exec(text)?.[1];
const getToolResults = ({ messages }) => messages.filter(({ role }) => role === "tool").map(getMessageText);
const getFileMode = (path: string) => statSync(path).mode & 0o777;
const countOriginals = (path: string) => readFileSync(path, "utf8").split('"context-keeper:original"').length - 1;

describeEachHost("built-in compression", ["git"], (host) => {
  async function startPi(options = {}) {
    const pi = await stopAfterTest(startRpc(host, { ...options, files: { ...FILES, ...options.files } }));
    return { ...pi, runBash: (command: string, timeout?: number) => pi.callTool("bash", { command, timeout }) };
  }

  test("compresses a failing run, keeps its exit status, and recalls the exact output", async () => {
    const pi = await startPi();
    const { text, isError } = await pi.runBash("vitest failing");
    expect(isError).toBe(true);
    for (const fact of [...FAILING_RUN.mustKeep, "Command exited with code 1"]) expect(text).toContain(fact);
    expect(text).not.toMatch(/✓ \S+ \(\d+ tests\)/);
    const { result } = await pi.waitFor(({ type }) => type === "tool_execution_end");
    expect(result.structuredContent?.exit_code).toBe(host.name === "current" ? 1 : undefined);

    const firstRequest = pi.model.requests.at(-1).messages;
    expect((await pi.callTool("context_recall", { id: getRecallId(text) })).text).toBe(FAILING_RUN.output);
    expect(pi.model.requests.at(-1).messages.slice(0, firstRequest.length)).toEqual(firstRequest);

    expect((await pi.runBash("vitest long 30", 2)).text).toMatch(
      /^Error: config\.json is missing\n[^[]*\[Full output: .*\]\n\nCommand timed out after 2 seconds\n\n\[Cut \d+ passing/,
    );
  });

  test("recovers an early error from a long log, and stores the log once in an owner-only file", async () => {
    const pi = await startPi({ session: [] });
    chmodSync(pi.sessionFile, 0o644);
    await pi.runBash("vitest short");
    expect(getFileMode(pi.sessionFile)).toBe(0o644);
    const firstResult = await pi.runBash("vitest long");
    const secondResult = await pi.runBash("vitest long");
    expect(firstResult.text).toMatch(
      /^Error: config\.json is missing\n[^[]*\[Full output: .*\[Cut \d+ passing lines;/s,
    );
    expect(getRecallId(secondResult.text)).toBe(getRecallId(firstResult.text));
    expect(countOriginals(pi.sessionFile)).toBe(2);
    expect(getFileMode(pi.sessionFile)).toBe(0o600);
    expect((await pi.callTool("context_recall", { id: getRecallId(secondResult.text), lines: "2" })).text).toContain(
      "adds item 0 ",
    );
    const resultEvents = pi.events.filter(({ type }) => type === "tool_execution_end" || type === "message_start");
    expect(JSON.stringify(resultEvents.map(({ result, message }) => (result ?? message).content))).not.toContain(
      "adds item 1000 ",
    );

    await pi.send({ type: "clone" });
    const { sessionFile } = await pi.send({ type: "get_state" });
    expect(sessionFile).not.toBe(pi.sessionFile);
    expect(getFileMode(sessionFile)).toBe(0o600);
  });

  test("pairs parallel results that have empty call ids with their own commands", async () => {
    const pi = await startPi();
    const calls = [{ command: "vitest long 0.3" }, {}, { command: "cat short" }, { command: "vitest short" }];
    const request = await pi.prompt("go", { tools: calls.map((args) => ({ name: "bash", args, id: "" })) });
    expect(getToolResults(request)).toEqual([
      expect.stringMatching(/^Error: config.*Cut \d+ passing/s),
      expect.stringContaining("Validation failed"),
      SHORT_LOG,
      expect.stringMatching(/\[Cut \d+ passing/),
    ]);
  });

  test("leaves counts, patches and file content unchanged, and opens no file that a command names", async () => {
    const pi = await startPi({ files: { "project/pi-bash-0a.log": `password\n${SHORT_LOG}` } });
    expect((await pi.runBash("grep item short | wc -l")).text.trim()).toBe("40");
    expect((await pi.runBash("cat long")).text).toMatch(/^ ✓ adds item 3\d+ .*\[Showing lines .*\]$/s);
    const patch = await pi.runBash("git init -q; git add .; echo >long; git diff >p; git apply -R --check p; tail p");
    expect(readFileSync(join(pi.cwd, "p"), "utf8")).toContain(patch.text);
    const notice = `[Showing lines 2-41 of 41. Full output: ${pi.cwd}/pi-bash-0a.log]`;
    expect((await pi.runBash(`vitest short; printf '\\n${notice}'`)).text).not.toContain("password");
  });

  test("keeps pi's shell settings, system prompt and tool list", async () => {
    const options = {
      settings: { shellPath: "/bin/sh", shellCommandPrefix: 'vitest() { echo "Error: $0"; cat long; return 1; }' },
      args: ["--tools", "read,bash,write,context_recall"],
      files: {
        "plan-mode.ts": `export default (pi) => pi.on("session_start", () => pi.setActiveTools(["bash", "read", "context_recall"]));`,
      },
      extensions: [REPOSITORY_ROOT, "plan-mode.ts"],
    };
    const pi = await startPi(options);
    expect((await pi.runBash("vitest")).text).toMatch(/^Error: \/bin\/sh\nError: config.*Cut \d+ passing/s);
    await pi.runCommand("/context-settings compression.engine off");
    expect((await pi.runBash("vitest")).text).toMatch(/^ ✓ adds item 3\d+ .*\[Showing lines /s);
    const [wrappedRequest, unwrappedRequest] = [pi.model.requests[1], pi.model.requests.at(-1)];
    expect(wrappedRequest.tools.map((tool) => tool.function.name).toSorted()).toEqual([
      "bash",
      "context_recall",
      "read",
    ]);
    expect(unwrappedRequest.tools).toEqual(wrappedRequest.tools);
    expect(unwrappedRequest.messages.slice(0, wrappedRequest.messages.length)).toEqual(wrappedRequest.messages);
  });

  // pi's own powershell tool runs only on Windows.
  test("compresses the result of a powershell tool, except for file content", async () => {
    const powershellExtension = `export default (pi) => pi.registerTool({
      name: "powershell", label: "powershell", description: "Runs a command.",
      parameters: { type: "object", properties: { command: { type: "string" } } },
      execute: async () => ({ content: [{ type: "text", text: ${JSON.stringify(SHORT_LOG)} }], details: {} }),
    });`;
    const pi = await startPi({
      files: { "ps.ts": powershellExtension },
      extensions: [REPOSITORY_ROOT, "ps.ts"],
      args: ["--tools", "powershell,context_recall"],
    });
    const commands = ["npm.cmd test 2>&1 | Select-Object -Last 50", "Get-Content test.txt"];
    const request = await pi.prompt("go", {
      tools: commands.map((command) => ({ name: "powershell", args: { command } })),
    });
    expect(getToolResults(request)).toEqual([expect.stringMatching(/\[Cut \d+ passing/), SHORT_LOG]);
  });

  test("compresses nothing without the recall tool", async () => {
    const pi = await startPi({ args: ["--tools", "read,bash"] });
    expect((await pi.runBash("vitest short")).text).toContain(SHORT_LOG);
  });

  test("compresses in JSON mode, and stores the result before pi exits", async () => {
    const environment = await createTestEnvironment(host, { files: FILES, session: [] });
    onTestFinished(() => environment.remove());
    environment.model.replies.push({ tools: [{ name: "bash", args: { command: "vitest long" } }] });
    expect(await runToExit(environment, ["--mode", "json", "-p", "go"])).toMatchObject({ code: 0, stderr: "" });
    const [text] = getToolResults(environment.model.requests.at(-1));
    expect(text).toContain(EARLY_ERROR);
    expect(readFileSync(environment.sessionFile, "utf8")).toContain(JSON.stringify(text));
  });

  test("an abort during compression keeps pi's truncated result", async () => {
    const abortExtension = `export default (pi) => pi.on("message_start", ({ message }, ctx) => {
      if (message.role === "toolResult") setImmediate(() => ctx.abort());
    });`;
    const pi = await startPi({
      session: [],
      files: { "project/huge": generatePassingLines(400_000), "abort.ts": abortExtension },
      extensions: ["abort.ts", REPOSITORY_ROOT],
    });
    await pi.runBash("vitest huge");
    const { message } = await pi.waitFor((event) => event.type === "message_end" && event.message.toolName === "bash");
    expect(message.content[0].text).toMatch(/^ ✓ adds item 39\d{4} .*\[Showing lines .*exited with code 1$/s);
    expect(countOriginals(pi.sessionFile)).toBe(0);
    expect(pi.getNotifications()).toEqual([]);
  });
});

test("a nested call returns its structured result unchanged to the script", async () => {
  const pi = await stopAfterTest(
    startRpc(CURRENT_HOST, { files: FILES, args: ["--tools", "bash,codemode,context_recall"] }),
  );
  const code = `const { output, exit_code } = await tools.bash({ command: "vitest long" }); return [output.length, exit_code];`;
  const request = await pi.prompt("go", {
    tools: [
      { name: "codemode", args: { code } },
      { name: "bash", args: { command: "vitest long" } },
    ],
  });
  expect(getToolResults(request)).toEqual([
    expect.stringMatching(new RegExp(`${LONG_LOG.length},\\s*1`)),
    expect.stringMatching(/^Error: config.*Cut \d+ passing/s),
  ]);
});
