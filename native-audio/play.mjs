// node play.mjs '{"file":…,"volume":…,"supervisor":{"script":…,"extraFds":[…]}}'
//
// Decodes a WAV file and streams it through `speaker`. Loading `speaker` aborts the process if there is no sound
// device, and blocks it if the sound server is frozen, so this process first starts a supervisor that enforces the
// timeout and runs the fallbacks. The supervisor is the child, so that the sound waits for one Node start-up only.
//
// The supervisor inherits stdin, stdout and `extraFds`, and receives this process's id as its argument. On
// descriptor 3 it reads the decoded WAV file, followed by one JSON line for each `PlayerStatus` update.
import { createRequire } from "node:module";
import { decodeWavFile, encodeWav } from "./decode.mjs";

/** @import { Sound } from "./decode.mjs" */

const require = createRequire(import.meta.url);
const { spawn } = /** @type {typeof import("node:child_process")} */ (require("node:child_process"));
const BUNDLED_TONE_FILE = `${import.meta.dirname}/../assets/alert.wav`;

/** @type {{ file?: string, volume: number, supervisor: { script: string, extraFds: number[] } }} */
const { file, volume, supervisor } = JSON.parse(process.argv[2] ?? "");
const supervisorProcess = spawn(process.execPath, [supervisor.script, String(process.pid)], {
  detached: true,
  windowsHide: true,
  stdio: ["inherit", "inherit", "ignore", "pipe", ...supervisor.extraFds],
});
const statusPipe = /** @type {import("node:stream").Writable} */ (supervisorProcess.stdio[3]);
// The sound still plays if the supervisor fails.
for (const emitter of [supervisorProcess, statusPipe]) emitter.on("error", () => {});

/** @type {(data: Buffer | string) => Promise<unknown>} */
const writeToSupervisor = (data) => new Promise((resolve) => statusPipe.write(data, resolve));

/** @type {(status: object) => Promise<unknown>} */
const reportStatus = (status) => writeToSupervisor(`${JSON.stringify(status)}\n`);

/** @returns {Promise<Sound & { fileError?: string }>} The bundled tone, if `file` is unset or cannot be decoded. */
async function decodeSound() {
  try {
    return await decodeWavFile(file ?? BUNDLED_TONE_FILE, volume);
  } catch (error) {
    if (file === undefined) throw error;
    return { ...(await decodeWavFile(BUNDLED_TONE_FILE, volume)), fileError: /** @type {Error} */ (error).message };
  }
}

/** @returns {typeof import("node:stream").Writable} */
function loadSpeaker() {
  try {
    return require("speaker");
  } catch {
    throw new Error("not built");
  }
}

/** @type {(sound: Sound) => Promise<void>} */
const playThroughSpeaker = ({ pcm, channels, sampleRate }) =>
  new Promise((resolve, reject) => {
    const format = { channels, sampleRate, bitDepth: 16, highWaterMark: 0 };
    new (loadSpeaker())(format).on("error", reject).on("finish", resolve).end(pcm);
  });

try {
  const sound = await decodeSound();
  await writeToSupervisor(encodeWav(sound));
  if (sound.fileError) await reportStatus({ configError: `cannot play ${file}: ${sound.fileError}` });
  await playThroughSpeaker(sound);
  await reportStatus({ isPlayed: true });
} catch (error) {
  await reportStatus({ failure: /** @type {Error} */ (error).message });
}
process.exit(0);
