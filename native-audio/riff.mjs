// The `wav` reader supports one layout: `fmt ` first, then chunks of even, non-zero size. Editors write many
// others, on which it throws, hangs or misreads the encoding, so files are rewritten to that layout first.

const EXTENSIBLE_TAG = 0xfffe;
const SUBFORMAT_OFFSET = 24;
const FORMAT_BYTES = 16;

/**
 * A WAV file with the canonical 44-byte header.
 * @param {Buffer} format The 16 bytes of a `fmt ` chunk.
 * @param {Buffer} data
 * @param {boolean} littleEndian
 * @returns {Buffer}
 */
export function buildCanonicalWav(format, data, littleEndian) {
  /** @type {(byteCount: number) => Buffer} */
  const encodeSize = (byteCount) => {
    const field = Buffer.alloc(4);
    field[littleEndian ? "writeUInt32LE" : "writeUInt32BE"](byteCount);
    return field;
  };
  return Buffer.concat([
    ...[Buffer.from(littleEndian ? "RIFF" : "RIFX"), encodeSize(36 + data.length), Buffer.from("WAVE")],
    ...[Buffer.from("fmt "), encodeSize(FORMAT_BYTES), format],
    ...[Buffer.from("data"), encodeSize(data.length), data],
  ]);
}

/**
 * @param {Buffer} file
 * @param {boolean} littleEndian
 * @returns {Map<string, Buffer>} The first chunk with each id.
 */
function parseChunks(file, littleEndian) {
  /** @type {Map<string, Buffer>} */
  const chunks = new Map();
  for (let offset = 12; offset + 8 <= file.length; ) {
    const id = file.toString("latin1", offset, offset + 4);
    let size = file[littleEndian ? "readUInt32LE" : "readUInt32BE"](offset + 4);
    const rf64Sizes = chunks.get("ds64");
    // RF64 stores the data size in `ds64`. A writer that cannot seek leaves a size of 0.
    if (id === "data" && rf64Sizes && rf64Sizes.length >= 12) size = rf64Sizes.readUInt32LE(8);
    if (id === "data" && size === 0) size = file.length;
    if (!chunks.has(id)) chunks.set(id, file.subarray(offset + 8, offset + 8 + size));
    offset += 8 + size;
    // An odd-sized chunk requires a padding byte, which some writers omit.
    if (size % 2 === 1 && file[offset] === 0) offset++;
  }
  return chunks;
}

/**
 * Rewrites `file` with the canonical header. Throws if it contains no audio.
 * @param {Buffer} file
 * @returns {Buffer}
 */
export function normalizeWavChunks(file) {
  if (file.length === 0) throw new Error("it is empty");
  if (!/^(RIFF|RIFX|RF64)....WAVE/s.test(file.toString("latin1", 0, 12))) throw new Error("it is not a WAV file");
  const littleEndian = file.toString("latin1", 0, 4) !== "RIFX";
  const chunks = parseChunks(file, littleEndian);
  const [formatChunk, data] = [chunks.get("fmt "), chunks.get("data")];
  if (!formatChunk || formatChunk.length < FORMAT_BYTES) throw new Error("its fmt chunk is missing or truncated");
  if (!data?.length) throw new Error("it contains no audio");

  const format = Buffer.from(formatChunk.subarray(0, FORMAT_BYTES));
  if (format[littleEndian ? "readUInt16LE" : "readUInt16BE"](0) === EXTENSIBLE_TAG)
    format.set(formatChunk.subarray(SUBFORMAT_OFFSET, SUBFORMAT_OFFSET + 2));
  return buildCanonicalWav(format, data, littleEndian);
}
