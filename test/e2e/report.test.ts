import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runWithDialogResponse } from "../harness/commands.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { runToExit, startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { startTerminal } from "../harness/terminal.ts";
import { createTwoRunSession } from "../report/support.ts";

const callBash = (command) => ({ tools: [{ name: "bash", args: { command } }] });

describeEachHost("/context-report", [], (host) => {
  test("reports a real run as text and Markdown, after compaction and resume, and changes nothing", async () => {
    const pi = await stopAfterTest(
      startRpc(host, {
        session: [],
        settings: { compaction: { keepRecentTokens: 1 } },
        extensionSettings: { alerts: { thresholdTokens: "20k", sound: false, desktop: false, terminal: false } },
        files: { "bin/vitest": '#!/bin/sh\nfor n in $(seq 60); do echo " ✓ adds item $n to the cart"; done\n' },
      }),
    );
    expect(await pi.runCommand("/context-report")).toContain("no run yet");
    await pi.prompt("Write the notes.", { tools: [{ name: "write", args: { path: "notes.md", content: "a" } }] });
    const secondRun = pi.prompt(
      "Fix the cart.",
      callBash("until [ -e queued ]; do sleep 0.05; done; echo fixed > cart.txt"),
      callBash("vitest run"),
      { text: "Done." },
      { ...callBash("echo 'error: missing price'; exit 3"), promptTokens: 30_000 },
      { text: "One check fails.", promptTokens: 30_100 },
    );
    await pi.waitFor((event) => event.type === "tool_execution_start" && event.toolName === "bash");
    await pi.send({ type: "follow_up", message: "Then check the prices." });
    expect(await pi.runCommand("/context-report")).toMatch(/^Run in progress after \d+s · 1 request ·/);
    writeFileSync(join(pi.cwd, "queued"), "");
    await secondRun;
    await expect
      .poll(() => pi.runCommand("/context-report"))
      .toMatch(/\d\d:\d\d threshold: .*20k.* Delivered: warning/);
    await pi.send({ type: "compact" });

    const [sessionText, requestCount] = [readFileSync(pi.sessionFile, "utf8"), pi.model.requestCount];
    const text = await pi.runCommand("/context-report");
    expect(text).toMatch(/^Run finished after \w+ · 5 requests · \$0\.\d\d/);
    expect(text).toContain("exit 3: exit 3\n      error: missing price");
    expect(text).toContain("Files changed: 1\n  cart.txt: bash ×1");
    expect(text).toMatch(/C compaction.*Saved: .*compression \d+.*compaction: /s);

    const markdownPath = join(pi.cwd, "my report.md");
    expect(await pi.runCommand('/context-report --all "my report.md"')).toBe(`Wrote ${markdownPath}`);
    await runWithDialogResponse(pi, "/context-report my report.md", "confirm", () => ({ confirmed: false }));
    expect(readFileSync(markdownPath, "utf8")).toMatch(/^# Session\n\n- 2 runs .* 7 requests.*`notes.md`/s);
    expect(statSync(markdownPath).mode & 0o777).toBe(0o600);
    expect(await pi.runCommand("/context-report missing/a.md")).toContain("no such file or directory");
    expect(readFileSync(pi.sessionFile, "utf8")).toBe(sessionText);

    await pi.quit();
    const { stderr } = await runToExit(pi, ["-p", "/context-report"]);
    expect(stderr).toContain(text.slice(0, text.indexOf("\n")));
    expect(stderr).toContain(text.slice(text.indexOf("Unresolved failures"), text.indexOf("Saved")));
    expect(pi.model.requestCount).toBe(requestCount);
  });

  test("reports the iterations of a loop extension as one run", async () => {
    const loopExtension = `export default (pi) => {
      let iterationCount = 0;
      pi.on("agent_end", () => { if (++iterationCount < 3) pi.sendUserMessage("Continue.", { deliverAs: "followUp" }); });
    };`;
    const pi = await stopAfterTest(
      startRpc(host, { files: { "loop.ts": loopExtension }, extensions: ["loop.ts", REPOSITORY_ROOT] }),
    );
    await pi.prompt("Start.");
    await expect.poll(() => pi.runCommand("/context-report")).toMatch(/^Run finished after \w+ · 3 requests/);
    await pi.prompt("Another task.");
    expect(await pi.runCommand("/context-report --all")).toMatch(/^2 runs .* 4 requests/);
  });
});

describeEachHost("the report overlay", ["tmux"], (host) => {
  test("shows a whole run on one 80×24 screen, the session on a second tab, and the full text on Enter", async () => {
    const pi = await stopAfterTest(startTerminal(host, { session: createTwoRunSession().entries }));
    pi.submit("/context-report");
    const screen = await pi.waitForText("[Latest run]");
    expect(screen).toMatch(/45 requests.*until.*█.* C .*npm test: exit 1.*Failed: desktop.*src\/cart\.ts.*~12k/s);
    expect(screen).not.toMatch(/hidden|notes\.md/);
    pi.press("Tab", "Enter");
    await pi.waitForText("q back");
    pi.press("G");
    await pi.waitForText("notes.md: write ×1");
    pi.press("q", "q");
    await pi.waitForTextRemoved("Latest run");
  });
});
