import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findExecutable } from "../../src/utils/paths.ts";
import { startAlsaCapture } from "../harness/audio.ts";
import { DESKTOP_PROGRAMS, startDesktop } from "../harness/desktop.ts";
import { CURRENT_HOST, REPOSITORY_ROOT } from "../harness/hosts.ts";
import { createTestDirectory, describeIfInstalled, stopAfterTest } from "../harness/suites.ts";
import { connectTerminal } from "../harness/terminal.ts";
import { createTestEnvironment } from "../harness/test-environment.ts";

/** Runs the demo with a minimal PATH. */
async function startDemo(env: Record<string, string> = {}) {
  const [node] = CURRENT_HOST.command;
  const temporaryDirectory = createTestDirectory();
  const PATH = [node, findExecutable("tmux"), findExecutable("sh")].map((program) => dirname(program ?? "")).join(":");
  const environment = await createTestEnvironment(CURRENT_HOST, {
    env: { ...env, PATH, TMPDIR: temporaryDirectory, PI_CODING_AGENT_DIR: undefined },
  });
  const command: typeof environment.command = [node, join(REPOSITORY_ROOT, "scripts/demo.ts")];
  const pi = await stopAfterTest(connectTerminal({ ...environment, command }, { rows: 40 }));
  return {
    pi,
    listDemoDirectories: () => readdirSync(temporaryDirectory).filter((name) => name.startsWith("keeper-")),
  };
}

describeIfInstalled([...DESKTOP_PROGRAMS, "tmux", "aplay"], "the demo", () => {
  test("each step of its guide does what it says, and nothing is left behind", async () => {
    const [audio, desktop] = [await stopAfterTest(startAlsaCapture()), await stopAfterTest(startDesktop())];
    const { pi, listDemoDirectories } = await startDemo({ ...audio.env, ...desktop.env });
    await pi.waitForText(/1\. \/context .*2\. say anything .*3\. \/context-search tax/s);
    pi.submit("/context");
    await pi.waitForText(/Stats.*System.*Tools.*Messages/);
    pi.press("q");
    await pi.waitForTextRemoved("Stats");
    expect(desktop.getPopups()).toEqual([]);

    pi.submit("hello");
    expect(await desktop.waitForPopups(1)).toMatchObject([
      { body: expect.stringMatching(/past the 100k threshold.*compacted/) },
    ]);
    expect(await audio.waitForTones(3)).toHaveLength(3);
    await pi.waitForText("Done. The");
    await pi.waitForTextRemoved("Working");

    pi.submit("/context-search tax");
    await pi.waitForText(/compacted +\w+ .*tax/);
    pi.press("Escape");
    await pi.waitForTextRemoved("History");
    pi.submit("/context-report");
    await pi.waitForText(/compaction: 10\dk → /);
    pi.press("q");
    await pi.waitForTextRemoved("Latest run");

    expect(listDemoDirectories()).toHaveLength(1);
    pi.press("C-d");
    await pi.waitForText("The demo is over");
    await expect.poll(() => pi.tmux("display", "-p", "#{pane_dead}").trim()).toBe("1");
    expect(listDemoDirectories()).toEqual([]);
    expect(existsSync(join(pi.root, ".pi"))).toBe(false);
  });

  test("closing the terminal leaves nothing behind either", async () => {
    const { pi, listDemoDirectories } = await startDemo();
    expect(listDemoDirectories()).toHaveLength(1);
    pi.tmux("respawn-pane", "-k", "true");
    await expect.poll(listDemoDirectories).toEqual([]);
  });
});
