import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  createReplyWithUsage,
  createSpeakerFailureEnv,
  getSoundFixturePath,
  TONE_HZ,
  TONE_PCM,
  waitForAlerts,
  withAlertLog,
} from "../alerts/support.ts";
import { startAlsaCapture } from "../harness/audio.ts";
import { DESKTOP_PROGRAMS, startDesktop } from "../harness/desktop.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { type RpcClient, startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";

const getWarningTokens = (pi: RpcClient) =>
  pi.getNotifications().flatMap((notification) => /ontext is at ~?([\d,]+)/.exec(notification)?.[1] ?? []);

/** Commands for operations that RPC lacks. */
const HELPER_EXTENSION = {
  extensions: [REPOSITORY_ROOT, "helper.ts"],
  files: {
    "helper.ts": `export default function (pi) {
      pi.registerCommand("reload-extensions", { handler: (_args, ctx) => ctx.reload() });
      pi.registerCommand("add-message", { handler: async () => pi.sendMessage({ customType: "x", content: "word ".repeat(20000) }) });
      pi.registerCommand("rewind", { handler: (_args, ctx) =>
        ctx.navigateTree(ctx.sessionManager.getBranch().find((entry) => entry.message?.role === "assistant").id) });
    }`,
  },
};

describeEachHost("alert channels", [...DESKTOP_PROGRAMS, "aplay"], (host) => {
  test("a crossing produces the tone through speaker, a popup, a warning and a persistent status", async () => {
    const [audio, desktop] = [await stopAfterTest(startAlsaCapture()), await stopAfterTest(startDesktop())];
    const pi = await stopAfterTest(startRpc(host, { env: { ...audio.env, ...desktop.env } }));
    expect(pi.getStatus()).toMatch(/^context ~[\d.]+k?\/200k/);
    await pi.send({ type: "set_session_name", name: "night shift" });
    await pi.prompt("a secret", createReplyWithUsage(99_999));
    expect(getWarningTokens(pi)).toEqual([]);

    await pi.prompt("go", createReplyWithUsage(120_000));
    await pi.prompt("go", createReplyWithUsage(130_000));
    await expect.poll(() => pi.runCommand("/context-warn-status")).toMatch(/through speaker\n.*popup: worked/);
    expect(await audio.waitForTones(3)).toMatchObject(TONE_HZ.map((hz) => ({ hz })));
    expect(audio.readPcm().equals(TONE_PCM)).toBe(true);
    expect(await desktop.dismiss()).toEqual([
      {
        app: "pi",
        title: "pi in project: context 60% full",
        body: expect.stringMatching(
          /^Context is at 120,000 of 200,000 tokens \(60%\).* No action is needed: it will be compacted automatically.*\nSession: night shift$/,
        ),
      },
    ]);
    expect(getWarningTokens(pi)).toEqual(["120,000"]);
    expect(pi.getStatus()).toBe("! context 130k/200k, over 100k");
    expect(await pi.runCommand("/context-warn-status")).toMatch(
      /Usage: 130,000.*\nThreshold: 100,000.*\nAlert: alerted/,
    );
    expect(pi.model.requestCount).toBe(3);
  });

  test("/context-warn-alert falls back to aplay, and reports each failure with its remedy", async () => {
    const audio = await stopAfterTest(startAlsaCapture());
    const pi = await stopAfterTest(startRpc(host, { env: { ...audio.env, ...createSpeakerFailureEnv("aborts") } }));
    const report = await pi.runCommand("/context-warn-alert");
    expect(report).toContain("Sound: worked, played through aplay");
    expect(report).toMatch(/Desktop popup: failed, .*notification daemon/);
    await audio.waitForTones(3);
    expect(audio.readPcm().includes(TONE_PCM)).toBe(true);
  });

  test("a sound file is found beside the settings, and an invalid one is reported once", async () => {
    const audio = await stopAfterTest(startAlsaCapture());
    const files = { "agent/mine.wav": readFileSync(getSoundFixturePath("adpcm.wav")) };
    const options = withAlertLog({ sound: true, soundFile: "mine.wav" }, { files, env: audio.env });
    const pi = await stopAfterTest(startRpc(host, options));
    for (const tokens of [120_000, 180_000]) {
      await pi.prompt("go", createReplyWithUsage(tokens));
      await expect.poll(() => pi.runCommand("/context-warn-status")).toContain("Sound: worked");
    }
    expect(await audio.waitForTones(6)).toHaveLength(6);
    expect(pi.getNotifications().filter((notification) => notification.startsWith("context-keeper:"))).toEqual([
      expect.stringMatching(/agent\/mine\.wav: its encoding, IMA ADPCM/),
    ]);
  });
});

describeEachHost("when alerts fire", [], (host) => {
  test("once for several thresholds, again when urgent, and again after compaction", async () => {
    const options = withAlertLog(
      { thresholdTokens: ["50k", "60%"] },
      { settings: { compaction: { keepRecentTokens: 1 } } },
    );
    const pi = await stopAfterTest(startRpc(host, options));
    await pi.prompt("go", createReplyWithUsage(130_000));
    expect(await waitForAlerts(pi, 1)).toMatchObject([
      { event: "threshold", project: "project", tokens: 130_000, percent: 65, thresholdTokens: 120_000 },
    ]);
    await pi.prompt("go", createReplyWithUsage(180_000));
    expect(pi.getStatus()).toContain("auto-compaction is near");
    await pi.send({ type: "compact" });
    expect(pi.getStatus()).toMatch(/^context ~/);
    await pi.prompt("go", createReplyWithUsage(125_000));
    expect(getWarningTokens(pi)).toEqual(["130,000", "180,000", "125,000"]);
  });

  test("a small model without auto-compaction is warned before it overflows", async () => {
    const options = withAlertLog({}, { contextWindow: 32_000, settings: { compaction: { enabled: false } } });
    const pi = await stopAfterTest(startRpc(host, options));
    for (const tokens of [28_000, 29_000, 31_000]) await pi.prompt("go", createReplyWithUsage(tokens));
    expect(getWarningTokens(pi)).toEqual(["29,000", "31,000"]);
    expect(pi.getNotifications().at(-1)).toContain("the window overflows above 32,000. Run /compact");
  });

  test("a branch switch re-arms; a response without usage, a reload and a fork do not", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({}, HELPER_EXTENSION)));
    await pi.prompt("go", createReplyWithUsage(99_000));
    await pi.prompt("go", createReplyWithUsage(101_000));
    await pi.runCommand("/rewind");
    await pi.prompt("go", createReplyWithUsage(102_000));
    await pi.prompt("go", { promptTokens: 0 });
    await pi.prompt("go", createReplyWithUsage(103_000));
    await pi.runCommand("/reload-extensions");
    await pi.prompt("go", createReplyWithUsage(104_000));
    await pi.send({ type: "clone" });
    await pi.prompt("go", createReplyWithUsage(105_000));
    expect(getWarningTokens(pi)).toEqual(["101,000", "102,000"]);
  });

  test("a provider that reports no usage alerts on the estimate, and marks it", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({ thresholdTokens: "10k" })));
    await pi.prompt("go", { promptTokens: 0 });
    await pi.prompt("word ".repeat(15_000), { promptTokens: 0 });
    expect(await waitForAlerts(pi, 1)).toMatchObject([
      { event: "threshold", estimated: true, message: expect.stringMatching(/^Context is at ~.*estimated/) },
    ]);
    expect(pi.getStatus()).toMatch(/^! context ~.*over 10k$/);
  });

  if (host.name === "current")
    test("a virtual model without a window uses the window of the model that it routes to", async () => {
      const router = `export default (pi) => {
        pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
          route: (_request, ctx) => ({ model: ctx.modelRegistry.find("scripted", "scripted"), thinkingLevel: "off" }) });
      };`;
      const options = { files: { "router.ts": router }, extensions: [REPOSITORY_ROOT, "router.ts"] };
      const pi = await stopAfterTest(startRpc(host, withAlertLog({}, options)));
      await pi.send({ type: "set_model", provider: "router", modelId: "auto" });
      expect(pi.getStatus()).toMatch(/^context ~\d/);
      await pi.prompt("go", createReplyWithUsage(180_000));
      expect(await waitForAlerts(pi, 1)).toMatchObject([{ event: "urgent", contextWindow: 200_000, percent: 90 }]);
    });

  // pi 0.73 has no project trust.
  if (host.name === "current")
    test("an untrusted project cannot disable alerts", async () => {
      const files = { "project/.pi/context-keeper.json": '{"alerts":{"enabled":false}}' };
      const pi = await stopAfterTest(
        startRpc(host, withAlertLog({}, { files, settings: { defaultProjectTrust: "never" } })),
      );
      await pi.prompt("go", createReplyWithUsage(120_000));
      expect(await waitForAlerts(pi, 1)).toMatchObject([{ event: "threshold" }]);
    });

  test("a crossing inside the cooldown is delayed to its end, even in a new session", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({ cooldownMs: 3000, checkIntervalMs: 600_000 })));
    await pi.prompt("go", createReplyWithUsage(120_000));
    await pi.send({ type: "new_session" });
    await pi.prompt("go", createReplyWithUsage(121_000));
    const [first, second] = await waitForAlerts(pi, 2);
    expect(second.tokens).toBe(121_000);
    expect(second.sessionId).not.toBe(first.sessionId);
  });

  test("the cooldown persists in a new session, but does not delay the urgent alert", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({ cooldownMs: 600_000 })));
    await pi.prompt("go", createReplyWithUsage(120_000));
    await pi.send({ type: "new_session" });
    await pi.prompt("go", createReplyWithUsage(121_000));
    expect(getWarningTokens(pi)).toEqual(["120,000"]);
    expect(await pi.runCommand("/context-warn-status")).toContain("crossed; the alert follows in 10m");
    await pi.prompt("go", createReplyWithUsage(180_000));
    expect(getWarningTokens(pi)).toEqual(["120,000", "180,000"]);
  });

  test("after a reload and a new session, one timer detects growth between turns", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({ checkIntervalMs: 10 }, HELPER_EXTENSION)));
    await pi.runCommand("/reload-extensions");
    await pi.send({ type: "new_session" });
    await pi.prompt("go", createReplyWithUsage(99_000));
    await pi.runCommand("/add-message");
    await waitForAlerts(pi, 1);
    expect(pi.getNotifications()).toEqual([expect.stringContaining("past the 100k threshold")]);
    expect(pi.stderr()).toBe("");
  });

  test("a mute silences the command but not the warning, shows in the status, and ends", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({}, HELPER_EXTENSION)));
    expect(await pi.runCommand("/context-warn-mute soon")).toContain('"soon" is not a duration');
    await pi.runCommand("/context-warn-mute 30m");
    await pi.runCommand("/reload-extensions");
    await pi.prompt("go", createReplyWithUsage(120_000));
    expect(pi.getStatus()).toBe("! context 120k/200k, over 100k, muted for 30m");
    expect((await pi.runCommand("/context-warn-alert")).match(/skipped, muted/g)).toHaveLength(4);

    await pi.runCommand("/context-warn-mute 0.1s");
    await expect.poll(pi.getStatus).not.toContain("muted");
    await pi.prompt("go", createReplyWithUsage(180_000));
    expect(getWarningTokens(pi)).toEqual(["120,000", "180,000"]);
    expect(await waitForAlerts(pi, 1)).toMatchObject([{ event: "urgent" }]);
  });

  test("a project cannot set the command, and a failing user command is reported", async () => {
    const files = {
      "project/.pi/context-keeper.json": '{"alerts":{"command":"true"}}',
      "project/missing": "#!/bin/sh",
    };
    const pi = await stopAfterTest(startRpc(host, withAlertLog({ command: "./missing" }, { files })));
    await pi.prompt("go", createReplyWithUsage(120_000));
    await expect.poll(pi.getNotifications).toContain("context-keeper: alerts.command failed: ./missing: not found");
  });

  test("with alerts.enabled false, there is no alert and no status", async () => {
    const pi = await stopAfterTest(startRpc(host, withAlertLog({ enabled: false })));
    await pi.prompt("go", createReplyWithUsage(120_000));
    expect([pi.getNotifications(), pi.getStatus()]).toEqual([[], undefined]);
  });
});
