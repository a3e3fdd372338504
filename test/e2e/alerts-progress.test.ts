import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { getStoredAlerts } from "../../src/session/alert-entry.ts";
import { getCompactionDetails } from "../../src/session/compaction-entry.ts";
import { createShellCall, readSessionEntries, waitForAlerts, withAlertLog } from "../alerts/support.ts";
import { connectRpc, type RpcClient, startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";

const getStoredEvents = (pi: RpcClient) => getStoredAlerts(readSessionEntries(pi)).map(({ event }) => event);
const countCompactions = (pi: RpcClient) => readSessionEntries(pi).filter(getCompactionDetails).length;

describeEachHost("stuck and cost alerts", [], (host) => {
  test("a failing loop alerts once per episode and continues; successful polling does not alert", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({ cooldownMs: 600_000 }, { session: [] })));
    const failingCall = createShellCall('echo "$(date -Ins) secret refused after $RANDOM ms"; exit 1');
    const repeatCall = (call: object, count: number) => Array(count).fill({ tools: [call] });
    await pi.prompt("go", ...repeatCall(createShellCall("echo waiting"), 12), ...repeatCall(failingCall, 7));
    expect(getStoredEvents(pi)).toEqual([]);

    await pi.prompt("go", ...repeatCall(failingCall, 20));
    expect(pi.model.replies).toEqual([]);
    expect(await waitForAlerts(pi, 1)).toMatchObject([{ event: "stuck", distinctCallCount: 1, failureCount: 8 }]);
    expect(pi.getNotifications()).toEqual([expect.stringContaining("the same tool call has failed 8 times")]);
    expect(pi.events.some(({ statusText }) => statusText?.includes("run looks stuck"))).toBe(true);
    await expect.poll(pi.getStatus).not.toContain("stuck");

    await pi.prompt("go", ...repeatCall(failingCall, 10));
    expect(getStoredEvents(pi)).toEqual(["stuck", "stuck"]);
    expect(JSON.stringify([await waitForAlerts(pi, 2), getStoredAlerts(readSessionEntries(pi))])).not.toContain(
      "secret",
    );

    await pi.runCommand("/context-settings alerts.stuck false");
    await pi.prompt("go", ...repeatCall(failingCall, 10));
    expect(getStoredEvents(pi)).toHaveLength(2);
  });

  test("each cost threshold alerts once, also across resume, and resuming only shows the size warning", async () => {
    const alerts = { costThreshold: [0.5, 0.4, 1], thresholdTokens: "50k", cooldownMs: 600_000 };
    const pi = await stopAfterTest(startRpc(host, withAlertLog(alerts, { session: [] })));
    // $0.27 per request.
    const reply = { promptTokens: 90_000, outputTokens: 0 };
    for (let count = 0; count < 3; count++) await pi.prompt("go", reply);
    expect(await waitForAlerts(pi, 2)).toContainEqual(
      expect.objectContaining({ event: "cost", thresholdDollars: 0.5, costDollars: expect.closeTo(0.54) }),
    );
    expect(await pi.runCommand("/context-warn-status")).toContain("Cost: $0.81; alerts at");
    await pi.quit();

    const sessionText = readFileSync(pi.sessionFile, "utf8");
    const resumed = await stopAfterTest(connectRpc(pi));
    await expect.poll(resumed.getNotifications).toEqual([expect.stringContaining("past the 50k threshold")]);
    expect(await resumed.runCommand("/context-warn-status")).not.toContain("Last delivery");
    expect(readFileSync(pi.sessionFile, "utf8")).toBe(sessionText);
    await resumed.prompt("go", { promptTokens: 1000 });
    await resumed.prompt("go", reply);
    expect(
      getStoredAlerts(readSessionEntries(pi)).map(({ event, thresholdDollars }) => thresholdDollars ?? event),
    ).toEqual(["threshold", 0.5, "threshold", 1]);
    expect(resumed.getNotifications().filter((text) => text.includes("50k threshold"))).toHaveLength(1);
  });
});

describeEachHost("size alerts with automatic compaction", [], (host) => {
  const files = { "project/data.txt": "alpha beta gamma delta epsilon zeta eta theta\n".repeat(300) };
  /** Adds about 3,600 tokens. */
  const read = { name: "read", args: { path: "data.txt" } };
  const createReadReplies = (count: number) => Array(count).fill({ tools: [read] });

  /** Reaches the 100k budget several times: in one run or, as pi 0.73 requires, in several. */
  async function runThroughCompactions(alerts: object) {
    const options = { files, session: [], contextWindow: 1_000_000 };
    const pi = await stopAfterTest(startRpc(host, withAlertLog(alerts, options)));
    // An edit marks the reads before it as used, which makes them removable.
    const write = { name: "write", args: { path: "notes.txt", content: "note" } };
    const createCycle = () => [
      ...Array(4).fill({ tools: Array(6).fill(read) }),
      ...Array(21).fill({ tools: [write] }),
      { tools: [write, ...Array(5).fill(read)] },
    ];
    if (host.name === "current") await pi.prompt("go", ...createCycle(), ...createCycle(), ...createCycle());
    else for (const replies of [createCycle(), createCycle(), createCycle(), []]) await pi.prompt("go", ...replies);
    expect(countCompactions(pi)).toBeGreaterThanOrEqual(2);
    return pi;
  }

  test("only the first crossing of the default threshold alerts, unless compaction cannot resolve it", async () => {
    const pi = await runThroughCompactions({});
    expect(getStoredEvents(pi)).toEqual(["threshold"]);
    const [{ message }] = await waitForAlerts(pi, 1);
    expect(message).toContain(host.name === "current" ? "was compacted to about" : "automatically between runs");
    expect(pi.getNotifications()).toContain(message);

    // The context is too small for a compaction to reduce this usage by a third.
    for (let count = 0; count < 2; count++) await pi.prompt("go", { promptTokens: 600_000 });
    await expect.poll(() => getStoredEvents(pi)).toEqual(["threshold", "threshold"]);
  });

  test("a threshold that the user set alerts at every crossing, even inside the cooldown", async () => {
    const cooldownMs = host.name === "current" ? 600_000 : 0;
    const pi = await runThroughCompactions({ thresholdTokens: "100k", cooldownMs });
    expect(getStoredEvents(pi).length).toBeGreaterThanOrEqual(countCompactions(pi));
  });

  test("a small window alerts only in its first cycle", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({}, { files, session: [], contextWindow: 64_000 })));
    const replyGroups =
      host.name === "current"
        ? [[...createReadReplies(45), { promptTokens: 20_000 }]]
        : [...Array(4).fill(createReadReplies(14)), []];
    for (const replies of replyGroups) await pi.prompt("go", ...replies);
    expect(countCompactions(pi)).toBeGreaterThanOrEqual(3);
    expect(getStoredEvents(pi)).toEqual(["threshold", "urgent"]);
  });
});
