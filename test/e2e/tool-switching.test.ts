import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ALERTS_DISABLED, readExport } from "../harness/commands.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { connectRpc } from "../harness/rpc.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { startTerminal } from "../harness/terminal.ts";

const WEATHER_EXTENSION = `
  import { writeFileSync } from "node:fs";
  export default (pi) => {
    for (const name of ["forecast", "radar"])
      pi.registerTool({
        name, label: name, description: "Gets the weather. ".repeat(200), parameters: { type: "object", properties: {} },
        execute: async () => ({ content: [{ type: "text", text: "sunny" }] }),
      });
    pi.registerCommand("go-to", { handler: (entryId, ctx) => ctx.navigateTree(entryId) });
    pi.on("before_agent_start", () => writeFileSync("mcp-ready", ""));
  };`;
const MCP_SERVER = {
  command: process.execPath,
  args: [join(REPOSITORY_ROOT, "test/fixtures/mcp/server.mjs"), "mcp-ready"],
  exposure: "direct",
};

const getToolNames = (request) => request.tools.map((tool) => tool.function.name);

describeEachHost("switching tools in Top", ["tmux"], (host) => {
  const session = new SessionBuilder().addUserMessage("Hello.").addResponse("Hi.");
  const startPi = (files = {}) =>
    stopAfterTest(
      startTerminal(host, {
        session: session.entries,
        extensionSettings: ALERTS_DISABLED,
        files: { "weather.ts": WEATHER_EXTENSION, ...files },
        args: ["-e", "../weather.ts"],
      }),
    );

  async function switchSource(pi, sourceName, state) {
    pi.submit("/context");
    await pi.waitForText("[Stats]");
    pi.press("6", "b", "/", sourceName, "Enter", "t");
    await pi.waitForText(new RegExp(`Switch ${state} 2 tools of ${sourceName}\\?[^]*cache[^]*thinking`));
    pi.press("Enter");
    const screen = await pi.waitForText(`Switched ${state} 2 tools.`);
    pi.press("q");
    await pi.waitForTextRemoved("[Top]");
    return screen;
  }

  async function getSentToolNames(pi) {
    const text = `reply ${pi.model.requestCount}`;
    pi.model.replies.push({ text });
    pi.submit("go");
    await pi.waitForText(text);
    await pi.waitForTextRemoved("Working");
    return getToolNames(pi.model.requests.at(-1));
  }

  async function resumeOverRpc(terminal) {
    terminal.submit("/quit");
    await expect.poll(() => terminal.tmux("display", "-p", "#{pane_dead}").trim()).toBe("1");
    rmSync(join(terminal.cwd, "mcp-ready"));
    const pi = await connectRpc(terminal);
    return stopAfterTest(Promise.resolve({ ...pi, stop: pi.quit }));
  }

  test("a switch applies to the next request, survives a resume, and follows the branch", async () => {
    const terminal = await startPi();
    expect(await switchSource(terminal, "extension weather", "off")).toContain("[off] extension weather");
    expect(await getSentToolNames(terminal)).toEqual(["read", "bash", "edit", "write", "context_recall"]);
    const pi = await resumeOverRpc(terminal);
    expect(getToolNames(await pi.prompt("go"))).not.toContain("radar");
    await pi.runCommand(`/go-to ${session.entries.at(-1).id}`);
    expect(getToolNames(await pi.prompt("go"))).toContain("radar");
    const { items } = await readExport(pi);
    expect(items.find(({ label }) => label === "radar tool schema").source).toBe("extension weather");
  });

  test("a tool that was switched on again is on after a resume, even if no request had declared it", async () => {
    const terminal = await startPi();
    await getSentToolNames(terminal);
    await switchSource(terminal, "extension weather", "off");
    await getSentToolNames(terminal);
    expect(await switchSource(terminal, "extension weather", "on")).not.toContain("[off]");
    const pi = await resumeOverRpc(terminal);
    expect(getToolNames(await pi.prompt("go"))).toEqual(expect.arrayContaining(["forecast", "radar"]));
  });

  // pi 0.73 has no MCP client.
  if (host.name === "current")
    test("an MCP server's tools stay off when it connects during the first prompt of a resumed session", async () => {
      const terminal = await startPi({ "agent/mcp.json": JSON.stringify({ mcpServers: { docs: MCP_SERVER } }) });
      expect(await getSentToolNames(terminal)).toContain("mcp__docs__search");
      await switchSource(terminal, "MCP server docs", "off");
      const expected = await getSentToolNames(terminal);
      expect(expected.join()).not.toContain("mcp__docs");
      const pi = await resumeOverRpc(terminal);
      expect(getToolNames(await pi.prompt("go"))).toEqual(expected);
      expect(getToolNames(await pi.prompt("go"))).toEqual(expected);
    });
});
