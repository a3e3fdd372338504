import { readdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { spawnAlertWorker } from "../../src/alerts/spawn-worker.ts";
import type { DeliveryJob, SoundJob } from "../../src/alerts/worker/protocol.ts";
import { findExecutable } from "../../src/utils/paths.ts";
import {
  createPreloadEnv,
  createSpeakerFailureEnv,
  getSoundFixturePath,
  TONE_FILE,
  TONE_HZ,
  TONE_PCM,
} from "../alerts/support.ts";
import { PULSE_PROGRAMS, startAlsaCapture, startPulse } from "../harness/audio.ts";
import { DESKTOP_PROGRAMS, startDesktop } from "../harness/desktop.ts";
import { createTestDirectory, describeIfInstalled, stopAfterTest } from "../harness/suites.ts";

const sound = { file: undefined, volume: 1 };
const desktop = { title: "title", body: "body", urgent: false, group: "session" };
const terminal = { notification: "<notification>", bell: "<bell>", fd: undefined };

/** Runs a real worker that finds no program and no sound device, unless `env` provides one. */
async function deliverAlert({ sound, ...job }: DeliveryJob & { sound?: SoundJob }, env = {}) {
  const emptyDirectory = createTestDirectory({ "asound.conf": "" });
  const originalEnv = process.env;
  process.env = {
    PATH: emptyDirectory,
    HOME: emptyDirectory,
    ALSA_CONFIG_PATH: join(emptyDirectory, "asound.conf"),
    ...env,
  };
  const results = { terminalOutput: "" };
  const worker = spawnAlertWorker(job, {
    sound,
    terminalFd: undefined,
    isAwaited: true,
    onMessage(message) {
      if ("writeToTerminal" in message) results.terminalOutput += message.writeToTerminal;
      else results[message.channel] = message.result;
    },
  });
  process.env = originalEnv;
  await worker.exited;
  return results;
}

function createPathWith(program: string) {
  const directory = createTestDirectory();
  symlinkSync(findExecutable(program) ?? "", join(directory, program));
  return directory;
}

describeIfInstalled(PULSE_PROGRAMS, "sound", () => {
  test.each([
    ["unbuilt", "not built"],
    ["aborts", "crashed"],
    ["hangs", "timed out"],
  ] as const)("if speaker fails (%s), aplay plays every sample once", async (fault, cause) => {
    const audio = await stopAfterTest(startAlsaCapture());
    const result = await deliverAlert(
      { sound, terminal },
      { ...audio.env, ...createSpeakerFailureEnv(fault), PATH: createPathWith("aplay") },
    );
    expect(result).toMatchObject({
      sound: { detail: expect.stringContaining(`aplay (speaker: ${cause}`) },
      terminalOutput: "",
    });
    expect(await audio.waitForTones(3)).toHaveLength(3);
    expect(audio.readPcm().includes(TONE_PCM)).toBe(true);
  });

  test("without speaker and aplay, PulseAudio's player plays", async () => {
    const pulse = await stopAfterTest(startPulse());
    const result = await deliverAlert(
      { sound },
      { ...pulse.env, ...createSpeakerFailureEnv("unbuilt"), PATH: createPathWith("paplay") },
    );
    expect(result.sound.detail).toContain("played through paplay");
    // A busy machine can put gaps in real-time audio, so only the last frequency is checked.
    await expect.poll(() => pulse.getTones().some(({ hz }) => Math.abs(hz - 880) < 10), { timeout: 20_000 }).toBe(true);
  });

  test("a frozen sound server falls back to the bell", async () => {
    const pulse = await stopAfterTest(startPulse());
    process.kill(pulse.pids.pulse, "SIGSTOP");
    const result = await deliverAlert({ sound, terminal }, { ...pulse.env, PATH: createPathWith("aplay") });
    expect(result.sound.detail).toMatch(/speaker: timed out.*aplay: timed out.*sound server/);
    expect(result.terminalOutput).toBe("<bell>");
  });

  test("a file that cannot be decoded is named, and the bundled tone plays", async () => {
    const audio = await stopAfterTest(startAlsaCapture());
    const result = await deliverAlert({ sound: { file: getSoundFixturePath("adpcm.wav"), volume: 0.5 } }, audio.env);
    expect(result.sound.configError).toMatch(/adpcm\.wav: its encoding, IMA ADPCM/);
    expect(await audio.waitForTones(3)).toMatchObject(TONE_HZ.map((hz) => ({ hz, peak: expect.closeTo(0.3, 1) })));
  });
});

describe("mocks of other platforms' players", () => {
  test.each([
    ["pw-play", '"$1"'],
    ["afplay", '"$1"'],
    ["powershell.exe", ""],
  ])("%s gets the sound as a plain WAV, and no file is left", async (player, source) => {
    const [PATH, TMPDIR] = [
      createTestDirectory({ [player]: `#!/bin/sh\n/bin/cat ${source} > "$0.wav"` }),
      createTestDirectory(),
    ];
    expect((await deliverAlert({ sound }, { PATH, TMPDIR })).sound.detail).toContain(`played through ${player}`);
    expect(readFileSync(join(PATH, `${player}.wav`)).equals(readFileSync(TONE_FILE))).toBe(true);
    expect(readdirSync(TMPDIR)).toEqual([]);
  });
});

test("with no player and no notifier, each channel names its remedy, and the bell rings once", async () => {
  const result = await deliverAlert({ sound, desktop, terminal });
  expect(result.sound).toEqual({ state: "failed", detail: expect.stringContaining("Install aplay") });
  expect(result.desktop).toEqual({ state: "failed", detail: expect.stringContaining("Install notify-send") });
  expect(result.terminalOutput.match(/<\w+>/g)?.sort()).toEqual(["<bell>", "<notification>"]);
});

describeIfInstalled(DESKTOP_PROGRAMS, "popups", () => {
  test("special characters stay literal", async () => {
    const desktopFixture = await stopAfterTest(startDesktop());
    const specialText = '-u $(id) `id` "q" <b>&\\n 日本';
    await deliverAlert(
      { desktop: { ...desktop, title: specialText, body: specialText } },
      { ...desktopFixture.env, PATH: createPathWith("notify-send") },
    );
    expect(await desktopFixture.dismiss()).toEqual([
      { app: "pi", title: specialText, body: '-u $(id) `id` "q" &lt;b&gt;&amp;\\n 日本' },
    ]);
  });

  test("a popup replaces the last one of its own session only", async () => {
    const desktopFixture = await stopAfterTest(startDesktop());
    const env = { ...desktopFixture.env, PATH: createPathWith("notify-send") };
    for (const title of ["a1", "b1", "a2"])
      await deliverAlert({ desktop: { ...desktop, title, group: title[0] } }, env);
    expect((await desktopFixture.dismiss()).map(({ title }) => title).sort()).toEqual(["a2", "b1"]);
  });

  test("a frozen daemon blocks neither the sound nor the terminal notification", async () => {
    const [desktopFixture, audio] = [await stopAfterTest(startDesktop()), await stopAfterTest(startAlsaCapture())];
    process.kill(desktopFixture.pids.dunst, "SIGSTOP");
    const env = { ...desktopFixture.env, ...audio.env, PATH: createPathWith("notify-send") };
    expect(await deliverAlert({ sound, desktop, terminal }, env)).toMatchObject({
      sound: { state: "worked" },
      desktop: { detail: expect.stringMatching(/timed out.*notification daemon/) },
      terminalOutput: "<notification><bell>",
    });
  });
});

describe("Windows toasts", () => {
  /** Selects node-notifier's Windows backend, and runs `script` in place of SnoreToast. */
  function createWindowsEnv(script: string) {
    const directory = createTestDirectory({ snoretoast: script });
    return createPreloadEnv(`const os = require("node:os"), childProcess = require("node:child_process");
      const { execFile } = childProcess;
      process.chdir("${directory}");
      Object.assign(os, { type: () => "Windows_NT", release: () => "10.0.22631" });
      childProcess.execFile = (_file, ...rest) => execFile("./snoretoast", ...rest);`);
  }

  test.each([
    ["a failure", "#!/bin/sh\nexit 255", "failed"],
    ["an .exe that WSL cannot run", "#!/bin/sh\necho 'Exec format error' >&2; exit 1", "failed"],
    ["a program that is not executable", "", "failed"],
    ["a dismissed toast", "#!/bin/sh\nexit 2", "worked"],
  ])("%s is reported as such, and only a failure reaches the terminal", async (_title, script, state) => {
    expect(await deliverAlert({ desktop, terminal }, createWindowsEnv(script))).toMatchObject({
      desktop: { state },
      terminalOutput: state === "failed" ? "<notification><bell>" : "",
    });
  });
});

test("the worker stores its results, and deletes expired ones", async () => {
  const directory = createTestDirectory({ "expired.json": "{}", "recent.json": "{}" });
  utimesSync(join(directory, "expired.json"), 0, 0);
  const deliveryFile = join(directory, "new.json");
  await deliverAlert({ sound, terminal, deliveryFile }, createSpeakerFailureEnv("aborts"));
  expect(JSON.parse(readFileSync(deliveryFile, "utf8"))).toEqual({ sound: "failed", terminal: "worked" });
  expect(readdirSync(directory)).toEqual(["new.json", "recent.json"]);
});
