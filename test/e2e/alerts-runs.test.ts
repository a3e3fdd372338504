import { expect, test } from "vitest";
import { createReplyWithUsage, waitForAlerts, withAlertLog } from "../alerts/support.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { type RpcClient, startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { startTerminal } from "../harness/terminal.ts";
import type { TestEnvironmentOptions } from "../harness/test-environment.ts";

const OVERLOADED_REPLY = { status: 503, text: "overloaded: a secret" };
const REJECTED_REPLY = { status: 400, text: "refused: a secret" };
const WRITE_CALL = { name: "write", args: { path: "secret.txt", content: "text" } };
const FAILING_CALL = { name: "bash", args: { command: "ls secret-directory" } };
const HANGING_REPLY = { delayMs: 600_000 };
const TOOL_CALL_REPLY = { tools: [{ name: "bash", args: { command: "ls" } }] };

const createRetrySettings = (baseDelayMs: number) => ({
  retry: { maxRetries: 2, baseDelayMs, provider: { maxRetries: 0 } },
});
const withEveryRunLong = (options: TestEnvironmentOptions = {}) => withAlertLog({ longRunMs: 0 }, options);
const withExtension = (source: string) => ({
  extensions: [REPOSITORY_ROOT, "other.ts"],
  files: { "other.ts": `export default function (pi) { ${source} }` },
});
const PERMISSION_EXTENSION = withExtension(
  'pi.on("tool_call", async (_event, ctx) => void (await ctx.ui.confirm("a secret", "Allow?")));',
);

async function confirmDialog(pi: RpcClient) {
  const { id } = await pi.waitFor(({ method }) => method === "confirm");
  pi.write({ type: "extension_ui_response", id, confirmed: true });
  await pi.waitFor(({ type }) => type === "agent_end");
}

/** Waits for `count` alerts, then sends a test alert, so that an unexpected earlier one is also in the log. */
async function getAlertEvents(pi: RpcClient, count: number) {
  await waitForAlerts(pi, count);
  await pi.runCommand("/context-warn-alert");
  const alerts = await waitForAlerts(pi, count + 1);
  expect(JSON.stringify(alerts)).not.toContain("secret");
  return alerts.map(({ event }) => event).filter((event) => event !== "test");
}

describeEachHost("long runs", ["tmux"], (host) => {
  test("a run that finishes after retries is reported once, silently, with its totals", async () => {
    const pi = await stopAfterTest(
      startRpc(host, withAlertLog({ longRunMs: 0, sound: true }, { settings: createRetrySettings(50) })),
    );
    await pi.prompt(
      "a secret",
      OVERLOADED_REPLY,
      OVERLOADED_REPLY,
      { tools: [WRITE_CALL, FAILING_CALL] },
      { text: "a secret" },
    );
    expect((await waitForAlerts(pi, 1))[0]).toMatchObject({
      message: expect.stringMatching(/: \d requests, \$.*, 1 file changed, 1 unresolved failure\..*\/context-report/),
      changedFileCount: 1,
    });
    expect(await pi.runCommand("/context-warn-status")).toContain("Sound: skipped, run events are silent");
    expect(await getAlertEvents(pi, 1)).toEqual(["finished"]);
  });

  test("a run that ends in the turn that crosses the threshold makes one sound", async () => {
    // This player keeps the first sound pending.
    const files = { "bin/aplay": "#!/bin/sh\nexec sleep 3" };
    const pi = await stopAfterTest(
      startRpc(host, withAlertLog({ longRunMs: 0, sound: true, runSound: true }, { files })),
    );
    await pi.prompt("go", createReplyWithUsage(120_000));
    await waitForAlerts(pi, 2);
    expect(await pi.runCommand("/context-warn-status")).toContain("is still playing");
  });

  test("a run fails when its retries are exhausted, or at once after an error that is not retried", async () => {
    const pi = await stopAfterTest(startRpc(host, withEveryRunLong({ settings: createRetrySettings(50) })));
    await pi.prompt("go", OVERLOADED_REPLY, OVERLOADED_REPLY, OVERLOADED_REPLY);
    expect(await getAlertEvents(pi, 1)).toEqual(["failed"]);
    expect(pi.model.requestCount).toBe(3);
    await pi.prompt("go", REJECTED_REPLY);
    expect((await waitForAlerts(pi, 3)).at(-1)?.event).toBe("failed");
  });

  test("a short run, and a question in one, are not reported", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({}, PERMISSION_EXTENSION)));
    await Promise.all([pi.prompt("go", TOOL_CALL_REPLY), confirmDialog(pi)]);
    expect(await getAlertEvents(pi, 0)).toEqual([]);
  });

  test.each([
    ["a response", HANGING_REPLY, "turn_start"],
    ["the wait for a retry", OVERLOADED_REPLY, "auto_retry_start"],
  ])("the user's abort of %s is not reported", async (_title, reply, eventType) => {
    const pi = await stopAfterTest(startRpc(host, withEveryRunLong({ settings: createRetrySettings(600_000) })));
    pi.model.replies.push(reply);
    await pi.send({ type: "prompt", message: "go" });
    await pi.waitFor(({ type }) => type === eventType);
    await pi.send({ type: "abort" });
    expect(await getAlertEvents(pi, 0)).toEqual([]);
  });

  test("a question is reported once the run has become long", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({ longRunMs: 1000 }, PERMISSION_EXTENSION)));
    pi.model.replies.push(TOOL_CALL_REPLY);
    await pi.send({ type: "prompt", message: "go" });
    expect(await getAlertEvents(pi, 1).finally(() => confirmDialog(pi))).toEqual(["waiting"]);
  });

  test("an overlay that the user opens during a run is not a question", async () => {
    const overlay = `pi.registerCommand("look", { handler: (_args, ctx) => ctx.ui.custom((_tui, _theme, _keys, done) =>
      ({ render: () => ["looking"], invalidate() {}, handleInput: done }), { overlay: true }) });`;
    const pi = await stopAfterTest(startTerminal(host, withEveryRunLong(withExtension(overlay))));
    pi.model.replies.push(HANGING_REPLY);
    await pi.waitForText("context ~");
    pi.submit("go");
    await expect.poll(() => pi.model.requestCount, { timeout: 30_000 }).toBe(1);
    pi.submit("/look");
    await pi.waitForText("looking");
    pi.press("q");
    await pi.waitForTextRemoved("looking");
    pi.submit("/context-warn-alert");
    await pi.waitForText("Test alert");
    expect(await waitForAlerts(pi, 1)).toMatchObject([{ event: "test" }]);
  });

  const withHostCompaction = (options: TestEnvironmentOptions = {}) =>
    withAlertLog(
      { longRunMs: 0, cooldownMs: 600_000 },
      {
        ...options,
        settings: { compaction: { keepRecentTokens: 1 } },
        extensionSettings: { compaction: { enabled: false } },
      },
    );

  test("a failed compaction is reported, and the end of the run does not replace it", async () => {
    const pi = await stopAfterTest(startRpc(host, withHostCompaction()));
    pi.model.fallback = () => REJECTED_REPLY;
    await pi.prompt("go", createReplyWithUsage(190_000));
    expect((await getAlertEvents(pi, 2)).sort()).toEqual(["compaction-failed", "urgent"]);
  });

  test("a cancelled compaction is not reported as failed", async () => {
    const cancellingExtension = withExtension('pi.on("session_before_compact", () => ({ cancel: true }));');
    const pi = await stopAfterTest(startRpc(host, withHostCompaction(cancellingExtension)));
    await pi.prompt("go", createReplyWithUsage(190_000));
    expect((await getAlertEvents(pi, 2)).sort()).toEqual(["finished", "urgent"]);
  });

  test("an overflow that compaction resolves is not a failure", async () => {
    const pi = await stopAfterTest(startRpc(host, withHostCompaction()));
    await pi.prompt("go");
    await waitForAlerts(pi, 1);
    await pi.prompt("go", { status: 400, text: "prompt is too long: 250000 tokens > 200000 maximum" });
    expect(await getAlertEvents(pi, 2)).toEqual(["finished", "finished"]);
  });
});
