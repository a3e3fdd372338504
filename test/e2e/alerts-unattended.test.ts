import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { getStoredAlerts, readAlertRecords } from "../../src/session/alert-entry.ts";
import {
  createReplyWithUsage,
  createShellCall,
  readSessionEntries,
  waitForAlerts,
  withAlertLog,
} from "../alerts/support.ts";
import { startAlsaCapture } from "../harness/audio.ts";
import { DESKTOP_PROGRAMS, startDesktop } from "../harness/desktop.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { runToExit } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { startTerminal } from "../harness/terminal.ts";
import { createTestEnvironment, type TestEnvironmentOptions } from "../harness/test-environment.ts";

/** The start of the extension's OSC 9 notification. */
const NOTIFICATION_PREFIX = "\x1b]9;pi in project: context 60% full";

describeEachHost("unattended alerts", [...DESKTOP_PROGRAMS, "tmux", "script"], (host) => {
  async function createEnvironment(options: TestEnvironmentOptions) {
    const environment = await createTestEnvironment(host, options);
    onTestFinished(environment.remove);
    environment.model.fallback = () => createReplyWithUsage(120_000);
    return environment;
  }

  test("pi -p exits without waiting, the alert follows, and the session receives its delivery", async () => {
    const [audio, desktop] = [await stopAfterTest(startAlsaCapture()), await stopAfterTest(startDesktop())];
    // This command cannot end before pi has.
    const files = {
      "agent/log": '#!/bin/sh\nuntil [ -e "$HOME/exited" ]; do sleep 0.05; done\ncat >> "$HOME/alerts.jsonl"',
    };
    const environment = await createEnvironment(
      withAlertLog({ sound: true, desktop: true }, { files, session: [], env: { ...audio.env, ...desktop.env } }),
    );
    expect(await runToExit(environment, ["-p", "go"])).toMatchObject({ stdout: "done\n", code: 0 });
    expect(getStoredAlerts(readSessionEntries(environment))).toMatchObject([{ delivery: { command: "pending" } }]);
    writeFileSync(join(environment.root, "exited"), "");
    expect(await waitForAlerts(environment, 1)).toMatchObject([{ event: "threshold" }]);
    expect(await audio.waitForTones(3)).toHaveLength(3);
    expect(await desktop.waitForPopups(1)).toMatchObject([{ title: "pi in project: context 60% full" }]);

    const delivery = { warning: "worked", sound: "worked", desktop: "worked", command: "worked" };
    await expect
      .poll(() => readAlertRecords(readSessionEntries(environment), environment.agentDir))
      .toMatchObject([{ event: "threshold", reason: expect.stringContaining("120,000"), delivery }]);
    environment.model.fallback = () => ({});
    await runToExit(environment, ["-p", "go"]);
    expect(getStoredAlerts(readSessionEntries(environment))[0].delivery).toEqual(delivery);
    expect(JSON.stringify(environment.model.requests.at(-1))).not.toContain("120,000");
  });

  test.each([
    ["urgent", 180_000],
    ["threshold", 150_000],
  ])("pi -p delivers a last %s alert inside the cooldown", async (event, tokens) => {
    const environment = await createEnvironment(
      withAlertLog({ cooldownMs: 600_000, thresholdTokens: ["100k", "140k"] }),
    );
    environment.model.replies.push({ ...createReplyWithUsage(110_000), tools: [createShellCall("true")] });
    environment.model.fallback = () => createReplyWithUsage(tokens);
    await runToExit(environment, ["-p", "go"]);
    expect(await waitForAlerts(environment, 2)).toContainEqual(expect.objectContaining({ event, tokens }));
  });

  test("a pi that a tool call started reports its end only if its parent has stopped working", async () => {
    const environment = await createEnvironment(withAlertLog({ longRunMs: 0 }));
    const piCommand = `${environment.command.map((argument) => `'${argument}'`).join(" ")} -p go < /dev/null > /dev/null 2>&1`;
    const command = `mkdir nested background; (cd nested && ${piCommand});
      (cd background; for _ in $(seq 600); do [ -e ../exited ] && exec ${piCommand}; sleep 0.1; done) > /dev/null 2>&1 &`;
    environment.model.replies.push({ tools: [createShellCall(command)] });
    environment.model.fallback = () => ({});
    await runToExit(environment, ["-p", "go"]);
    expect(environment.model.requestCount).toBe(3);
    await waitForAlerts(environment, 1);
    writeFileSync(join(environment.cwd, "exited"), "");
    expect(await waitForAlerts(environment, 2)).toMatchObject([
      { event: "finished", project: "project" },
      { event: "finished", project: "background" },
    ]);
  });

  test("JSON mode adds only session entries to pi's events, and reports the end of a long run", async () => {
    const environments = [
      await createEnvironment(withAlertLog({ longRunMs: 0 })),
      await createEnvironment({ extensions: [] }),
    ];
    const [extensionRun, baselineRun] = await Promise.all(
      environments.map((environment) => runToExit(environment, ["--mode", "json", "go"])),
    );
    const getEventTypes = (stdout: string) =>
      stdout
        .split("\n")
        .map((json) => json && JSON.parse(json).type)
        .filter((type) => type !== "entry_appended");
    expect(getEventTypes(extensionRun.stdout)).toEqual(getEventTypes(baselineRun.stdout));
    expect((await waitForAlerts(environments[0], 2)).map(({ event }) => event).sort()).toEqual([
      "finished",
      "threshold",
    ]);
  });

  test("the last turn alerts beside an extension that is slow to handle it", async () => {
    const slowExtension =
      'export default (pi) => pi.on("turn_start", () => new Promise((resolve) => setTimeout(resolve, 500)));';
    const environment = await createEnvironment(
      withAlertLog({}, { files: { "delay.ts": slowExtension }, extensions: ["delay.ts", REPOSITORY_ROOT] }),
    );
    await runToExit(environment, ["-p", "go"]);
    expect(await waitForAlerts(environment, 1)).toMatchObject([{ event: "threshold" }]);
  });

  test("ten sub-agents that cross at once make one sound", { timeout: 180_000 }, async () => {
    const audio = await stopAfterTest(startAlsaCapture());
    const barrierExtension = `import { appendFileSync, existsSync } from "node:fs";
      export default (pi) => pi.on("before_agent_start", async () => {
        appendFileSync(process.env.HOME + "/ready", ".");
        while (!existsSync(process.env.HOME + "/go")) await new Promise((resolve) => setTimeout(resolve, 50));
      });`;
    const options = {
      env: audio.env,
      files: { "wait.ts": barrierExtension, ready: "" },
      extensions: [REPOSITORY_ROOT, "wait.ts"],
    };
    const environment = await createEnvironment(withAlertLog({ sound: true, cooldownMs: 60_000 }, options));
    const subAgentRuns = Array.from({ length: 10 }, () => runToExit(environment, ["-p", "--no-session", "go"]));
    await expect
      .poll(() => readFileSync(join(environment.root, "ready"), "utf8"), { timeout: 150_000 })
      .toHaveLength(10);
    writeFileSync(join(environment.root, "go"), "");
    await Promise.all(subAgentRuns);
    await waitForAlerts(environment, 10);
    expect(await audio.waitForTones(3)).toHaveLength(3);
  });

  test("if the popup fails after pi -p has exited, the terminal is notified and redirected output is not", async () => {
    const environment = await createEnvironment({ env: { DBUS_SESSION_BUS_ADDRESS: "unix:path=./no-bus" } });
    // The brackets keep the pattern from matching this command, which `script` records too.
    const commandLine = `${environment.command.map((argument) => `'${argument}'`).join(" ")} -p go > out 2> err; until grep -qs 'Session[:]' terminal.log; do sleep 0.1; done`;
    await promisify(execFile)("script", ["-qfc", commandLine, "terminal.log"], {
      cwd: environment.cwd,
      env: environment.env,
      timeout: 30_000,
    });
    expect(readFileSync(join(environment.cwd, "terminal.log"), "utf8")).toContain(NOTIFICATION_PREFIX);
    expect(readFileSync(join(environment.cwd, "out"), "utf8")).toBe("done\n");
  });

  test("over SSH, the notification and the bell pass through tmux, and the status stays highlighted", async () => {
    const options = { env: { SSH_TTY: "/dev/pts/0" }, tmuxOptions: ["set -g allow-passthrough on"] };
    const pi = await stopAfterTest(
      startTerminal(host, { ...options, extensionSettings: { alerts: { checkIntervalMs: 10 } } }),
    );
    // `script` emulates the user's terminal, and records what tmux sends to it.
    const logFile = join(pi.root, "terminal.log");
    const attachCommand = `tmux -S '${join(pi.root, "tmux")}' attach`;
    const client = execFile("script", ["-qfc", attachCommand, logFile], { env: { ...pi.env, TERM: "xterm-256color" } });
    onTestFinished(() => void client.kill());
    const readTerminalLog = () => (existsSync(logFile) ? readFileSync(logFile, "utf8") : "");
    await expect.poll(readTerminalLog).toContain("context ~");

    pi.model.replies.push(createReplyWithUsage(120_000));
    pi.submit("go");
    await pi.waitForText("Warning: Context is at 120,000");
    await expect.poll(readTerminalLog).toContain(NOTIFICATION_PREFIX);
    await expect.poll(() => readTerminalLog().split(NOTIFICATION_PREFIX)[1]).toContain("\x07");
    pi.submit("/context-warn-status");
    await pi.waitForText("notification and bell sent (over SSH)");
    expect(pi.captureScreen({ colors: true })).toMatch(/[[;]1m.*! context 120k\/200k, over 100k/);
  });

  test("on a desktop with no sound, the bell rings", async () => {
    const desktop = await stopAfterTest(startDesktop());
    const pi = await stopAfterTest(startTerminal(host, { env: desktop.env }));
    await pi.waitForText("context ~");
    pi.submit("/context-warn-alert");
    expect(await pi.waitForText("Test alert")).toMatch(
      /Sound: failed.*popup: worked.*Terminal: worked, bell sent instead/s,
    );
    expect(pi.tmux("display", "-p", "#{window_bell_flag}").trim()).toBe("1");
  });
});
