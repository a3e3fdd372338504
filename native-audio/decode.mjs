import { createRequire } from "node:module";
import { buildCanonicalWav, normalizeWavChunks } from "./riff.mjs";
import { toPcm16 } from "./samples.mjs";

// Importing a Node module as ESM evaluates all of its lazy exports, which would delay the first sample.
const require = createRequire(import.meta.url);
const { readFileSync, statSync } = /** @type {typeof import("node:fs")} */ (require("node:fs"));
const { Reader } = /** @type {typeof import("wav")} */ (require("wav"));

/** @typedef {{ pcm: Buffer, channels: number, sampleRate: number }} Sound Little-endian 16-bit PCM. */

const MAX_FILE_BYTES = 20 * 1024 * 1024;
const [MIN_SAMPLE_RATE, MAX_SAMPLE_RATE] = [2000, 384_000];

/**
 * @param {Buffer} canonicalFile
 * @returns {Promise<{ format: import("./samples.mjs").Format, data: Buffer }>}
 */
function readWav(canonicalFile) {
  return new Promise((resolve, reject) => {
    /** @type {Buffer[]} */
    const chunks = [];
    const reader = new Reader();
    reader.on("format", (format) => reader.on("end", () => resolve({ format, data: Buffer.concat(chunks) })));
    reader.on("data", (chunk) => chunks.push(chunk));
    reader.on("error", reject);
    reader.end(canonicalFile);
  });
}

/**
 * Rejects with a message that the caller appends to the file's name.
 * @param {Buffer} file
 * @param {number} volume From 0 to 1.
 * @returns {Promise<Sound>}
 */
export async function decodeWav(file, volume) {
  const { format, data } = await readWav(normalizeWavChunks(file));
  const { channels, sampleRate } = format;
  if (channels === 0 || sampleRate < MIN_SAMPLE_RATE || sampleRate > MAX_SAMPLE_RATE)
    throw new Error(`its header is invalid: ${channels} channels at ${sampleRate} Hz`);
  return { ...toPcm16(format, data, volume), sampleRate };
}

/**
 * @param {string} path
 * @param {number} volume
 * @returns {Promise<Sound>}
 */
export async function decodeWavFile(path, volume) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error("it does not exist");
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > MAX_FILE_BYTES) throw new Error("it is over 20 MB");
  return decodeWav(readFileSync(path), volume);
}

/**
 * @param {Sound} sound
 * @returns {Buffer} A WAV file with the canonical 44-byte header.
 */
export function encodeWav({ pcm, channels, sampleRate }) {
  const format = Buffer.alloc(16);
  format.writeUInt16LE(1, 0);
  format.writeUInt16LE(channels, 2);
  format.writeUInt32LE(sampleRate, 4);
  format.writeUInt32LE(sampleRate * channels * 2, 8);
  format.writeUInt16LE(channels * 2, 12);
  format.writeUInt16LE(16, 14);
  return buildCanonicalWav(format, pcm, true);
}
