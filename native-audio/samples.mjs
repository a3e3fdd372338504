/** @typedef {{ audioFormat: number, bitDepth: number, channels: number, sampleRate: number, endianness: string }} Format */
/** @typedef {(data: Buffer, offset: number) => number} SampleReader Returns a value from -1 to 1. */

const [PCM, FLOAT, A_LAW, MU_LAW] = [1, 3, 6, 7];
const FULL_SCALE = 32768;

/** @type {Record<number, string>} */
const COMPRESSED_FORMAT_NAMES = { 2: "Microsoft ADPCM", 17: "IMA ADPCM", 49: "GSM", 85: "MP3" };

/** @type {SampleReader} G.711 packs a sign, a 3-bit exponent and a 4-bit mantissa in a byte. */
function readMuLaw(data, offset) {
  const code = ~data.readUInt8(offset);
  const magnitude = ((((code & 15) << 3) + 132) << ((code >> 4) & 7)) - 132;
  return (code & 128 ? -magnitude : magnitude) / FULL_SCALE;
}

/** @type {SampleReader} */
function readALaw(data, offset) {
  const code = data.readUInt8(offset) ^ 0x55;
  const [exponent, mantissa] = [(code >> 4) & 7, ((code & 15) << 4) + 8];
  const magnitude = exponent === 0 ? mantissa : (mantissa + 256) << (exponent - 1);
  return (code & 128 ? magnitude : -magnitude) / FULL_SCALE;
}

/**
 * @param {Format} format
 * @returns {SampleReader}
 */
function createSampleReader({ audioFormat, bitDepth, endianness }) {
  const order = endianness === "BE" ? "BE" : "LE";
  if (audioFormat === PCM && bitDepth === 8) return (data, offset) => data.readUInt8(offset) / 128 - 1;
  if (audioFormat === PCM && bitDepth > 8 && bitDepth <= 32) {
    const byteCount = Math.ceil(bitDepth / 8);
    const [read, scale] = [Buffer.prototype[`readInt${order}`], 2 ** (8 * byteCount - 1)];
    return (data, offset) => read.call(data, offset, byteCount) / scale;
  }
  if (audioFormat === FLOAT && (bitDepth === 32 || bitDepth === 64)) {
    const read = Buffer.prototype[`read${bitDepth === 32 ? "Float" : "Double"}${order}`];
    return (data, offset) => read.call(data, offset);
  }
  if (audioFormat === MU_LAW && bitDepth === 8) return readMuLaw;
  if (audioFormat === A_LAW && bitDepth === 8) return readALaw;
  const encoding = COMPRESSED_FORMAT_NAMES[audioFormat] ?? `format ${audioFormat} at ${bitDepth} bits`;
  throw new Error(`its encoding, ${encoding}, is not supported; save it as PCM`);
}

/**
 * Converts `data` to complete frames of little-endian 16-bit PCM, which every player accepts.
 * @param {Format} format
 * @param {Buffer} data
 * @param {number} volume
 * @returns {{ pcm: Buffer, channels: number }}
 */
export function toPcm16(format, data, volume) {
  const read = createSampleReader(format);
  const sampleBytes = Math.ceil(format.bitDepth / 8);
  const frameCount = Math.floor(data.length / sampleBytes / format.channels);
  if (frameCount === 0) throw new Error("it contains no audio");
  // Few devices open with more than two channels, so surround sound is mixed down.
  const [channels, mixedChannelCount] = format.channels > 2 ? [1, format.channels] : [format.channels, 1];
  if (
    format.audioFormat === PCM &&
    format.bitDepth === 16 &&
    format.endianness === "LE" &&
    mixedChannelCount === 1 &&
    volume === 1
  )
    return { pcm: data.subarray(0, frameCount * channels * 2), channels };

  const pcm = new DataView(new ArrayBuffer(frameCount * channels * 2));
  const gain = (FULL_SCALE * volume) / mixedChannelCount;
  for (let index = 0; index < frameCount * channels; index++) {
    let sum = 0;
    for (let channelIndex = 0; channelIndex < mixedChannelCount; channelIndex++)
      sum += read(data, (index * mixedChannelCount + channelIndex) * sampleBytes);
    pcm.setInt16(index * 2, Math.max(-FULL_SCALE, Math.min(FULL_SCALE - 1, Math.round(sum * gain))), true);
  }
  return { pcm: Buffer.from(pcm.buffer), channels };
}
