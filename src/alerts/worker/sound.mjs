import { createReadStream } from "node:fs";
import { formatTimeout, killProcessGroup } from "./subprocess.mjs";

/** @import { DeliveryResult, PlayerStatus } from "./protocol.ts" */

const PLAYER_STATUS_FD = 3;
const DECODE_TIMEOUT_MS = 10_000;
/** Added to the sound's duration. It is long enough to wake a Bluetooth speaker. */
const PLAYBACK_GRACE_MS = 3000;
/** Byte offsets in the canonical WAV header that the player writes. */
const WAV_OFFSETS = { channels: 22, sampleRate: 24, bytesPerSecond: 28, dataByteCount: 40, data: 44 };

/** @type {(output: Buffer) => boolean} */
const hasWavHeader = (output) => output.length >= WAV_OFFSETS.data && output.toString("latin1", 0, 4) === "RIFF";

/** @type {(wav: Buffer) => number} */
const getPlaybackTimeoutMs = (wav) =>
  PLAYBACK_GRACE_MS +
  (1000 * wav.readUInt32LE(WAV_OFFSETS.dataByteCount)) / wav.readUInt32LE(WAV_OFFSETS.bytesPerSecond);

/**
 * Reads the player's output until it exits, and kills it on a timeout.
 * @param {number} playerPid
 * @returns {Promise<PlayerStatus & { wav: Buffer }>} `wav` is empty if the player decoded nothing.
 */
async function waitForPlayer(playerPid) {
  /** @type {PlayerStatus} */
  const status = {};
  /** @type {(timeoutMs: number) => NodeJS.Timeout} */
  const scheduleKill = (timeoutMs) =>
    setTimeout(() => {
      status.failure = formatTimeout(timeoutMs);
      killProcessGroup(playerPid);
    }, timeoutMs);

  let timer = scheduleKill(DECODE_TIMEOUT_MS);
  /** @type {Buffer[]} */
  const chunks = [];
  for await (const chunk of createReadStream("", { fd: PLAYER_STATUS_FD })) {
    if (chunks.push(chunk) > 1 || !hasWavHeader(chunk)) continue;
    clearTimeout(timer);
    timer = scheduleKill(getPlaybackTimeoutMs(chunk));
  }
  clearTimeout(timer);

  const output = Buffer.concat(chunks);
  const wavByteCount = hasWavHeader(output) ? WAV_OFFSETS.data + output.readUInt32LE(WAV_OFFSETS.dataByteCount) : 0;
  for (const line of output.toString("utf8", wavByteCount).split("\n").slice(0, -1))
    Object.assign(status, JSON.parse(line));
  return { ...status, wav: output.subarray(0, wavByteCount) };
}

/**
 * @param {Buffer} wav
 * @param {string} speakerFailure
 * @returns {Promise<DeliveryResult>}
 */
async function playThroughSystem(wav, speakerFailure) {
  const { SYSTEM_PLAYERS } = await import("./system-players.mjs");
  const sound = {
    wav,
    pcm: wav.subarray(WAV_OFFSETS.data),
    channels: wav.readUInt16LE(WAV_OFFSETS.channels),
    sampleRate: wav.readUInt32LE(WAV_OFFSETS.sampleRate),
    timeoutMs: getPlaybackTimeoutMs(wav),
  };
  const failures = [`speaker: ${speakerFailure}`];
  for (const [name, play] of Object.entries(SYSTEM_PLAYERS)) {
    const { failure, isMissing } = await play(name, sound).catch((error) => ({
      failure: error.message,
      isMissing: false,
    }));
    if (!failure) return { state: "worked", detail: `played through ${name} (${failures.join("; ")})` };
    if (!isMissing) failures.push(`${name}: ${failure.replace(`${name}: `, "")}`);
  }
  const remedy =
    failures.length > 1
      ? "Check that a sound device is connected and that the sound server runs."
      : "No system player was found. Install aplay (alsa-utils), pw-play or paplay, or run `npm rebuild speaker`.";
  return { state: "failed", detail: `${failures.join("; ")}. ${remedy}` };
}

/**
 * Waits for the `speaker` player and, if it fails, plays its decoded sound through the first system player that works.
 * @param {number} playerPid
 * @returns {Promise<DeliveryResult>}
 */
export async function superviseSound(playerPid) {
  const { wav, isPlayed, failure, configError } = await waitForPlayer(playerPid);
  if (wav.length === 0)
    return {
      state: "failed",
      detail: `no sound was decoded (${failure ?? "the player crashed"}). Reinstall the package.`,
    };
  /** @type {DeliveryResult} */
  const result = isPlayed
    ? { state: "worked", detail: "played through speaker" }
    : await playThroughSystem(wav, failure ?? "crashed, as it does with no sound device");
  return {
    ...result,
    configError: configError && `alerts.soundFile: ${configError}. The bundled tone is used instead.`,
  };
}
