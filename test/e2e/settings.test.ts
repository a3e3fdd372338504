import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectRpc, runToExit, startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { startTerminal } from "../harness/terminal.ts";

const USER_FILE = "agent/context-keeper.json";
const PROJECT_FILE = "project/.pi/context-keeper.json";
const readText = (pi, file) => readFileSync(join(pi.root, file), "utf8");

describeEachHost("settings", [], (host) => {
  const startPi = (options) => stopAfterTest(startRpc(host, options));

  test("an invalid value produces one warning, and a change is saved to the file that sets the key", async () => {
    const pi = await startPi({
      extensionSettings: { alerts: { cooldownMs: "soon", volume: 0.9 }, inspector: { enabled: false } },
      files: { [PROJECT_FILE]: '{"alerts":{"volume":0.2,"enabled":false}}' },
    });
    await pi.prompt("hello");
    expect(pi.getNotifications()).toEqual([
      expect.stringContaining(`${USER_FILE}: alerts.cooldownMs must be`),
      expect.stringContaining(`${PROJECT_FILE} turns alerts off`),
    ]);
    expect(await pi.runCommand("/context")).toContain("inspector.enabled is false");
    expect(await pi.runCommand("/context-settings alerts.volume")).toBe("alerts.volume: 0.2");
    expect(await pi.runCommand("/context-settings alerts.volume=40%")).toBe("alerts.volume: 0.4");
    expect([PROJECT_FILE, USER_FILE].map((file) => JSON.parse(readText(pi, file)).alerts.volume)).toEqual([0.4, 0.9]);
  });

  test('a project cannot turn alerts off under defaultProjectTrust "never" until it is trusted', async () => {
    const pi = await startPi({
      settings: { defaultProjectTrust: "never" },
      files: { [PROJECT_FILE]: '{"alerts":{"enabled":false}}' },
    });
    const command = "/context-settings alerts.enabled";
    expect(await pi.runCommand(command)).toBe("alerts.enabled: true");
    expect(pi.getNotifications()[0]).toContain(`${PROJECT_FILE} is ignored, because this project is not trusted`);
    // pi 0.73 has no way to trust one project.
    if (host.name === "legacy") return;
    expect((await runToExit(pi, ["--approve", "-p", command])).stderr).toBe("alerts.enabled: false\n");
    writeFileSync(join(pi.agentDir, "trust.json"), JSON.stringify({ [pi.cwd]: true }));
    expect(await pi.runCommand(command)).toBe("alerts.enabled: false");
  });

  if (host.name === "current")
    test("the file of a project that pi does not trust is ignored", async () => {
      const pi = await startPi({
        files: { [PROJECT_FILE]: '{"alerts":{"volume":0.2}}', "project/.pi/settings.json": "{}" },
      });
      expect(await pi.runCommand("/context-settings alerts.volume")).toBe("alerts.volume: 1");
    });

  test("a valid change takes effect immediately, and an invalid value or file changes nothing", async () => {
    const pi = await startPi({});
    await pi.prompt("hello", { promptTokens: 30_000 });
    expect(await pi.runCommand("/context-settings alerts.thresholdTokens lots")).toContain("must be a token count");
    expect(existsSync(join(pi.root, USER_FILE))).toBe(false);
    expect(await pi.runCommand("/context-settings alerts.costThreshold $5,10")).toBe("alerts.costThreshold: [5,10]");
    expect(await pi.runCommand("/context-settings alerts.costThreshold default")).toBe("alerts.costThreshold: default");
    await pi.runCommand("/context-settings alerts.thresholdTokens 10%");
    expect(pi.getStatus()).toContain("20k");

    const latin1Bytes = Buffer.from("// café\n{}", "latin1");
    writeFileSync(join(pi.root, USER_FILE), latin1Bytes);
    expect(await pi.runCommand("/context-settings pruning.auto on")).toContain(
      "not changed: line 1 is not valid UTF-8",
    );
    expect(readFileSync(join(pi.root, USER_FILE))).toEqual(latin1Bytes);
  });

  test("two processes that write concurrently lose no change", async () => {
    const first = await startPi({});
    const second = await connectRpc(first);
    try {
      for (let value = 100; value < 140; value++) {
        await Promise.all([
          first.runCommand(`/context-settings alerts.cooldownMs ${value}`),
          second.runCommand(`/context-settings alerts.longRunMs ${value}`),
        ]);
        expect(JSON.parse(readText(first, USER_FILE)).alerts).toEqual({ cooldownMs: value, longRunMs: value });
      }
    } finally {
      await second.quit();
    }
  });
});

describeEachHost("the settings list", ["tmux"], (host) => {
  test("Enter cycles an enum, but changes a number only after a valid one is typed", async () => {
    const initialText = '{\n  // comment\n  "alerts": { "volume": 0.3 }\n}\n';
    const pi = await stopAfterTest(startTerminal(host, { files: { [USER_FILE]: initialText } }));
    pi.submit("/context-settings");
    await pi.waitForText(/compression\.engine +auto/);
    pi.press(...Array(8).fill("Down"), "Enter");
    await pi.waitForText("Type a token count");
    pi.press("Enter");
    await pi.waitForText(/→ alerts\.thresholdTokens +default/);
    pi.press("Enter", "9", "x", "Enter");
    await pi.waitForText(/not\s+"9x"/);
    expect(readText(pi, USER_FILE)).toBe(initialText);
    pi.press("BSpace", "0", "K", "Enter");
    await pi.waitForText(/alerts\.thresholdTokens +90k/);
    pi.press(...Array(7).fill("Up"), "Enter");
    await pi.waitForText(/compression\.engine +builtin/);
    pi.press("Escape");
    await pi.waitForTextRemoved("compression.engine");
    expect(readText(pi, USER_FILE)).toMatch(/\/\/ comment.*"volume": 0\.3, "thresholdTokens": "90k".*"builtin"/s);
  });
});
