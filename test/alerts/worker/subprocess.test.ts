import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runSubprocess } from "../../../src/alerts/worker/subprocess.mjs";
import { createTestDirectory } from "../../harness/suites.ts";
import { waitUntil } from "../../harness/wait.ts";
import { isProcessRunning, TONE_FILE } from "../support.ts";

test("the timeout kills the program and its descendants", async () => {
  const cwd = createTestDirectory({ pid: "" });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const result = runSubprocess(["sh", "-c", "sleep 60 & echo $! > pid; wait"], { timeoutMs: 30_000, cwd });
  const descendantPid = await waitUntil(
    () => Number(readFileSync(join(cwd, "pid"), "utf8")),
    () => "the descendant's pid",
  );
  vi.runAllTimers();
  expect((await result).failure).toBe("timed out after 30 s");
  await expect.poll(() => isProcessRunning(descendantPid)).toBe(false);
});

test.each([
  [["sh", "-c", "echo one >&2; echo two >&2; exit 3"], "two"],
  [["sh", "-c", "exit 3"], "exit code 3"],
  [["no-such-program"], "not found"],
  [[TONE_FILE], "not executable"],
  [[""], "cannot be empty"],
])("%j fails with its cause, although it does not read its input", async (argv, cause) => {
  expect((await runSubprocess(argv, { timeoutMs: 30_000, input: Buffer.alloc(1e6) })).failure).toContain(cause);
});
