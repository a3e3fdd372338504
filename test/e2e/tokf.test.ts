import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { generateLines, TOKF_MOCK_FILES } from "../compression/support.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";

const TOKF_OUTPUT_PREFIX = "🗜️#1";
const BUILTIN_MARKER_PATTERN = /\[Cut \d+ passing/;
const FILES = {
  "bin/tokf": TOKF_MOCK_FILES.tokf,
  "bin/rewrites.jsonl": TOKF_MOCK_FILES["rewrites.jsonl"],
  "bin/cargo": `#!/bin/sh\n[ "$1" = build ] && exit 0\ncat <<E\n${generateLines(40, (index) => `test t${index} ... ok`)}E\nexit 101\n`,
  "bin/docker": "#!/bin/sh\necho CONTAINER\n",
  "bin/npm": "#!/bin/sh\nsleep 2\n",
  "gate.ts": `export default (pi) => {
    pi.on("tool_call", ({ input }) => (/^cargo test$/.test(input.command) ? { block: true, reason: "blocked" } : undefined));
    pi.on("tool_result", ({ input, content }) => ({ content: [...content, { type: "text", text: "ran " + input.command }] }));
  };`,
};

describeEachHost("the tokf wrapper", [], (host) => {
  async function startPi(engine: string, options = {}) {
    const files = { ...FILES, ...options.files };
    const pi = await stopAfterTest(
      startRpc(host, { ...options, files, extensionSettings: { compression: { engine } } }),
    );
    const runBash = async (command: string) => (await pi.callTool("bash", { command })).text;
    return { pi, runBash, wasTokfStarted: () => existsSync(join(pi.root, "bin/calls.log")) };
  }

  test("preserves exit codes, pipes, heredocs and background jobs", async () => {
    const { runBash } = await startPi("tokf");
    const text = await runBash("cargo build && cargo test && echo DEPLOY");
    expect(text).toContain(`${TOKF_OUTPUT_PREFIX} test t0 ... ok`);
    expect(text).toMatch(/Command exited with code 101$/);
    expect(text).not.toContain("DEPLOY");
    expect(await runBash("ls /missing && echo BAD")).not.toContain("BAD");
    expect(await runBash("cargo test 2>&1 | tail -8")).not.toContain(TOKF_OUTPUT_PREFIX);
    expect(await runBash("cargo test\nls | head -1\necho hi")).toMatch(/^test t0 .*\nhi\n?$/s);
    expect((await runBash("cat >m <<'E'\ncargo test\nE\ncat m")).trim()).toBe("cargo test");
    expect(await runBash("ls; npm run dev >/dev/null 2>&1 &")).toMatch(/^m\n?$/);
  });

  test.each([
    ["before", ["gate.ts", REPOSITORY_ROOT]],
    ["after", [REPOSITORY_ROOT, "gate.ts"]],
  ])("an extension that loads %s this one sees the command as typed", async (_order, extensions) => {
    const { runBash } = await startPi("tokf", { extensions });
    expect(await runBash("cargo test")).toBe("blocked");
    expect(await runBash("cargo test 2>&1")).toMatch(/^🗜️#1 .*ran cargo test 2>&1$/s);
  });

  test("auto uses tokf for unknown commands and user filters, and the built-in engine for the rest", async () => {
    const files = { ".config/tokf/filters/cargo/test.toml": 'command = "cargo test"\n', "bin/go": FILES["bin/cargo"] };
    const { pi, runBash } = await startPi("auto", { files });
    expect(await runBash("go test ./...")).not.toContain(TOKF_OUTPUT_PREFIX);
    expect(await runBash("docker ps")).toContain(TOKF_OUTPUT_PREFIX);
    const text = await runBash("cargo test");
    expect(text).toContain(TOKF_OUTPUT_PREFIX);
    expect(text).not.toMatch(BUILTIN_MARKER_PATTERN);

    await pi.runCommand("/context-settings compression.engine builtin");
    expect(await runBash("cargo test")).toMatch(BUILTIN_MARKER_PATTERN);
    expect(await runBash("docker ps")).not.toContain(TOKF_OUTPUT_PREFIX);
  });

  test("an alias from shellCommandPrefix applies, and PI_VERBOSE gives the reason", async () => {
    const settings = { shellCommandPrefix: "shopt -s expand_aliases\nalias cargo='echo aliased'" };
    const { pi, runBash } = await startPi("tokf", { settings, env: { PI_VERBOSE: "1" } });
    expect((await runBash("cargo test")).trim()).toBe("aliased test");
    expect(pi.stderr()).toContain("not using tokf: shellCommandPrefix calls alias");
  });

  test("tokf does not start in an untrusted project that has filters", async () => {
    const files = { "project/.tokf/filters/cargo.toml": 'command = "cargo test"\n' };
    const { runBash, wasTokfStarted } = await startPi("auto", { files });
    expect(await runBash("cargo test")).toMatch(BUILTIN_MARKER_PATTERN);
    expect(wasTokfStarted()).toBe(false);
  });
});
