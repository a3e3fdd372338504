import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { waitForAlerts, withAlertLog } from "../alerts/support.ts";
import { startAlsaCapture } from "../harness/audio.ts";
import { DESKTOP_PROGRAMS, startDesktop } from "../harness/desktop.ts";
import { generateSource } from "../harness/fixtures.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { getMessageText } from "../harness/mock-model.ts";
import { type Registry, startRegistry } from "../harness/registry.ts";
import { connectRpc, runToExit } from "../harness/rpc.ts";
import { createSampleSession } from "../harness/sample-session.ts";
import { createTestDirectory, describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { createTemporaryDirectory } from "../harness/temporary-directory.ts";
import { createTestEnvironment, type TestEnvironment } from "../harness/test-environment.ts";

const execFileAsync = promisify(execFile);
const INSTALL_TEST_OPTIONS = { timeout: 300_000 };
const NODE_DIRECTORY = dirname(realpathSync(process.execPath));
const NO_COMPILER_ENV = { CC: "false", CXX: "false" };
const FALLBACK_PLAYER = "aplay (speaker: not built)";
const MOCK_PROGRAMS = {
  "bin/vitest": '#!/bin/sh\nfor n in $(seq 60); do echo " ✓ adds item $n to the cart"; done\n',
  "bin/notify-send": '#!/bin/sh\necho "$@" >> "$HOME/popups"\n',
};

/** Commits the files of the working tree to a new repository in `directory`. */
async function commitWorkingTree(directory: string) {
  const { stdout } = await execFileAsync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: REPOSITORY_ROOT,
  });
  for (const file of stdout.split("\0").filter((name) => name && existsSync(join(REPOSITORY_ROOT, name))))
    cpSync(join(REPOSITORY_ROOT, file), join(directory, file));
  // The loopback registry repacks each dependency, which changes its checksum.
  const lockFile = join(directory, "package-lock.json");
  const lock = JSON.parse(readFileSync(lockFile, "utf8"), (key, value) => (key === "integrity" ? undefined : value));
  writeFileSync(lockFile, JSON.stringify(lock));
  const options = { cwd: directory, env: { PATH: process.env.PATH } };
  for (const args of ["init", "add .", "-c user.name=test -c user.email=test@localhost commit -qm snapshot"])
    await execFileAsync("git", args.split(" "), options);
}

async function startGitServer(baseDirectory: string) {
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const args = ["daemon", "--inetd", "--export-all", `--base-path=${baseDirectory}`];
    spawn("git", args, { stdio: [socket, socket, "ignore"] }).on("exit", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `git://127.0.0.1:${(server.address() as AddressInfo).port}`, stop: () => server.close() };
}

/** Exercises each dependency, each feature's lazily loaded modules, and each subprocess and worker. */
async function expectWorkingInstall(environment: TestEnvironment, expectedPlayer: string) {
  const audio = await stopAfterTest(startAlsaCapture());
  const pi = await stopAfterTest(connectRpc({ ...environment, env: { ...environment.env, ...audio.env } }));
  const { commands } = await pi.send({ type: "get_commands" });
  expect(commands.find(({ name }) => name === "context")?.sourceInfo.path).toContain(pi.root);

  expect(await pi.runCommand("/context")).toMatch(/Messages/);
  await pi.runCommand("/context-export items.json");
  expect(readFileSync(join(pi.cwd, "items.json"), "utf8")).toContain("src/");
  expect(await pi.runCommand("/context-settings alerts.costThreshold $500")).toBe("alerts.costThreshold: 500");
  expect(await pi.runCommand("/context-prune --yes")).toContain("/context-restore");

  const { text } = await pi.callTool("bash", { command: "vitest run" });
  expect(text).not.toContain("adds item 30");
  const id = /context_recall (\d+)/.exec(text)?.[1];
  expect((await pi.callTool("context_recall", { id, pattern: "item 3\\d" })).text).toContain("adds item 30");
  const requestCount = pi.model.requestCount;
  await pi.runCommand("/context-compact --yes");
  await expect
    .poll(() => pi.runCommand("/context-report --all"))
    .toMatch(/Saved: .*compaction .*compression .*pruning/);
  expect(pi.model.requestCount).toBe(requestCount);

  expect(await pi.runCommand("/context-warn-alert")).toContain(`Sound: worked, played through ${expectedPlayer}`);
  expect(await audio.waitForTones(3)).toHaveLength(3);
  expect(await waitForAlerts(pi, 1)).toMatchObject([{ event: "test" }]);
  const iconPath = /\/\S+\.png/.exec(readFileSync(join(pi.root, "popups"), "utf8"))?.[0] ?? "";
  expect(iconPath).toContain(pi.root);
  expect(existsSync(iconPath)).toBe(true);
  expect(pi.getNotifications().filter((message) => /^(context-keeper|\/context\S*):/.test(message))).toEqual([]);
}

/** One `pi -p` run with default settings, on a private desktop: it compacts, recalls and alerts, and is then reported. */
async function expectUnattendedRun(installed: TestEnvironment) {
  const [audio, desktop] = [await stopAfterTest(startAlsaCapture()), await stopAfterTest(startDesktop())];
  const environment = { ...installed, env: { ...installed.env, ...audio.env, ...desktop.env } };
  for (const file of ["bin/notify-send", "agent/context-keeper.json", "session.jsonl"])
    rmSync(join(environment.root, file));
  const writes = Array.from({ length: 70 }, (_, index) => ({
    tools: [{ name: "write", args: { path: `part${index}.ts`, content: generateSource(140, `part${index}_`) } }],
  }));
  environment.model.replies.push(
    { tools: [{ name: "bash", args: { command: "seq -f 'ticket%g is open' 500" } }] },
    ...writes,
    { tools: [{ name: "context_recall", args: { query: "ticket321" } }] },
  );
  expect((await runToExit(environment, ["-p", "Write every part."])).stderr).toContain("Compacted the context");
  const [beforeRecall, afterRecall] = environment.model.requests
    .slice(-2)
    .map(({ messages }) => messages.map(getMessageText).join("\n"));
  expect([beforeRecall.includes("ticket321 is open"), afterRecall.includes("ticket321 is open")]).toEqual([
    false,
    true,
  ]);
  expect(afterRecall).toContain("Write every part.");
  expect(await desktop.waitForPopups(1)).toMatchObject([{ body: expect.stringContaining("was compacted") }]);
  expect(await audio.waitForTones(3)).toHaveLength(3);
  const { stdout, stderr } = await runToExit(environment, ["-p", "/context-report"]);
  expect(stdout + stderr).toMatch(/73 requests.*Alerts: 1.*Files changed: 70.*compaction: 10\dk/s);
}

describeEachHost("pi install", [...DESKTOP_PROGRAMS, "git", "tar", "aplay", "make", "cc", "python3"], (host) => {
  let tarballPath = "";
  let registry: Registry;

  beforeAll(async () => {
    const directory = createTemporaryDirectory();
    const packArgs = ["pack", "--json", "--offline", "--pack-destination", directory.path];
    const { stdout } = await execFileAsync("npm", packArgs, { cwd: REPOSITORY_ROOT });
    tarballPath = join(directory.path, JSON.parse(stdout)[0].filename);
    registry = await startRegistry(tarballPath);
    return () => {
      registry.stop();
      directory.remove();
    };
  });

  /** An environment without the extension, whose npm uses only the loopback registry and a temporary prefix. */
  async function createUserEnvironment(env: Record<string, string> = {}) {
    const options = { extensions: [], files: MOCK_PROGRAMS, session: createSampleSession(80_000).entries, env };
    const environment = await createTestEnvironment(host, withAlertLog({ sound: true, desktop: true }, options));
    onTestFinished(environment.remove);
    Object.assign(environment.env, {
      PATH: `${join(environment.root, "bin")}:${NODE_DIRECTORY}:${process.env.PATH}`,
      npm_config_registry: registry.url,
      npm_config_prefix: join(environment.root, "global"),
      // Without it, node-gyp would download Node's headers.
      npm_config_nodedir: dirname(NODE_DIRECTORY),
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
    });
    return environment;
  }

  async function installPackage(environment: TestEnvironment, source: string) {
    const { code, stdout, stderr } = await runToExit({ ...environment, command: host.command }, ["install", source]);
    expect(code, stdout + stderr).toBe(0);
  }

  test("from a clone, with install scripts disabled", INSTALL_TEST_OPTIONS, async () => {
    const environment = await createUserEnvironment({ npm_config_ignore_scripts: "true" });
    const cloneDirectory = join(environment.root, "pi-context-keeper");
    await commitWorkingTree(cloneDirectory);
    // pi only records the path of a directory, and does not install its dependencies.
    await execFileAsync("npm", ["install", "--omit=dev"], { cwd: cloneDirectory, env: environment.env });
    await installPackage(environment, cloneDirectory);
    await expectWorkingInstall(environment, FALLBACK_PLAYER);
  });

  test("from a git URL, without a compiler", INSTALL_TEST_OPTIONS, async () => {
    const environment = await createUserEnvironment(NO_COMPILER_ENV);
    const baseDirectory = createTestDirectory();
    await commitWorkingTree(join(baseDirectory, "owner/pi-context-keeper"));
    const { url } = await stopAfterTest(startGitServer(baseDirectory));
    await installPackage(environment, `git:${url}/owner/pi-context-keeper`);
    await expectWorkingInstall(environment, FALLBACK_PLAYER);
  });

  test("from a registry, compiling speaker", INSTALL_TEST_OPTIONS, async () => {
    const environment = await createUserEnvironment();
    await installPackage(environment, "npm:pi-context-keeper");
    await expectWorkingInstall(environment, "speaker");
  });

  test("from a packed tarball, without a compiler", INSTALL_TEST_OPTIONS, async () => {
    const environment = await createUserEnvironment(NO_COMPILER_ENV);
    if (host.name === "current") await installPackage(environment, `npm:pi-context-keeper@file:${tarballPath}`);
    else {
      // pi 0.73 compares the installed version with `file:…`, so it never considers such a package installed.
      const options = { cwd: environment.root, env: environment.env };
      await execFileAsync("npm", ["install", "--prefix", "packages", tarballPath], options);
      await installPackage(environment, join(environment.root, "packages/node_modules/pi-context-keeper"));
    }
    await expectWorkingInstall(environment, FALLBACK_PLAYER);
    if (host.name === "current") await expectUnattendedRun(environment);
  });
});
