import { execFileSync } from "node:child_process";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeWav, decodeWavFile, encodeWav } from "../../native-audio/decode.mjs";
import { getSoundFixturePath, TONE_FILE, TONE_HZ, TONE_PCM } from "../alerts/support.ts";
import { detectTones } from "../harness/audio.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { createTestDirectory, describeIfInstalled } from "../harness/suites.ts";

type Sound = Awaited<ReturnType<typeof decodeWav>>;

const detectSoundTones = ({ pcm, sampleRate, channels }: Sound) =>
  detectTones(Buffer.concat([pcm, Buffer.alloc(sampleRate)]), sampleRate, channels);

function expectFrequencies(sound: Sound) {
  const errors = detectSoundTones(sound).map(({ hz }, index) => Math.abs(hz - TONE_HZ[index]));
  expect(errors).toHaveLength(3);
  expect(Math.max(...errors)).toBeLessThan(12);
}

function createChunk(id: string, body: Buffer, size = body.length) {
  const header = Buffer.from(`${id}....`);
  header.writeUInt32LE(size, 4);
  return Buffer.concat([header, body]);
}
const FORMAT_CHUNK = createChunk("fmt ", readFileSync(TONE_FILE).subarray(20, 36));
const createRiffFile = (chunks: Buffer[], id = "RIFF") =>
  createChunk(id, Buffer.concat([Buffer.from("WAVE"), ...chunks]));

describe("the bundled tone", () => {
  test("is two distinct beeps and a longer, higher one", async () => {
    const createToneMatcher = (durationMs: number, hz: number, peak: number) => ({
      durationMs: expect.closeTo(durationMs, -1),
      hz,
      peak: expect.closeTo(peak),
    });
    expect(detectSoundTones(await decodeWavFile(TONE_FILE, 1))).toMatchObject([
      createToneMatcher(150, 580, 0.55),
      createToneMatcher(150, 580, 0.55),
      createToneMatcher(550, 880, 0.65),
    ]);
  });

  test("is scaled by the volume", async () => {
    expect(detectSoundTones(await decodeWavFile(TONE_FILE, 0.5)).at(-1)?.peak).toBeCloseTo(0.325);
  });

  test("is encoded again byte for byte", async () => {
    expect(encodeWav(await decodeWavFile(TONE_FILE, 1)).equals(readFileSync(TONE_FILE))).toBe(true);
  });
});

describe("layouts", () => {
  test.each(["24st", "emptyChunk", "f32", "junkFirst", "listBefore", "oddBefore", "u8"])(
    "%s.wav keeps its frequencies",
    async (name) => expectFrequencies(await decodeWavFile(getSoundFixturePath(`${name}.wav`), 1)),
  );

  const sizes = Buffer.alloc(28);
  sizes.writeUInt32LE(TONE_PCM.length, 8);
  const list = createChunk("LIST", Buffer.from("INFOtext"));
  test.each([
    ["a data size of 0", createRiffFile([FORMAT_CHUNK, createChunk("data", TONE_PCM, 0)])],
    ["a data size of 0xFFFFFFFF", createRiffFile([FORMAT_CHUNK, createChunk("data", TONE_PCM, 0xffffffff)])],
    ["data ahead of its format", createRiffFile([createChunk("data", TONE_PCM), FORMAT_CHUNK])],
    [
      "half a frame at the end",
      createRiffFile([FORMAT_CHUNK, createChunk("data", Buffer.concat([TONE_PCM, Buffer.of(9)]))]),
    ],
    [
      "RF64",
      createRiffFile(
        [createChunk("ds64", sizes), FORMAT_CHUNK, createChunk("data", TONE_PCM, 0xffffffff), list],
        "RF64",
      ),
    ],
  ])("%s yields exactly the samples", async (_layout, file) => {
    expect((await decodeWav(file, 1)).pcm.equals(TONE_PCM)).toBe(true);
  });

  test("other chunks of any size, anywhere, padded or not, change nothing", async () => {
    const samples = TONE_PCM.subarray(0, 400);
    const extraChunk = fc
      .tuple(fc.constantFrom("JUNK", "bext", "LIST", "fact"), fc.uint8Array({ maxLength: 9 }), fc.boolean())
      .map(([id, body, pad]) =>
        Buffer.concat([createChunk(id, Buffer.from(body)), Buffer.alloc(pad ? body.length % 2 : 0)]),
      );
    const extraChunks = fc.array(extraChunk, { maxLength: 3 });
    const property = fc.asyncProperty(extraChunks, extraChunks, extraChunks, async (before, between, after) => {
      const file = createRiffFile([...before, FORMAT_CHUNK, ...between, createChunk("data", samples), ...after]);
      expect((await decodeWav(file, 1)).pcm).toEqual(samples);
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe("invalid files", () => {
  test.each([
    [getSoundFixturePath("adpcm.wav"), "IMA ADPCM, is not supported"],
    [getSoundFixturePath("empty.wav"), "it is empty"],
    [getSoundFixturePath("headerOnly.wav"), "missing or truncated"],
    [getSoundFixturePath("missing.wav"), "does not exist"],
    [getSoundFixturePath(""), "not a file"],
    [join(REPOSITORY_ROOT, "LICENSE"), "not a WAV file"],
  ])("%#: names the cause", (path, cause) => expect(decodeWavFile(path, 1)).rejects.toThrow(cause));

  test("a file over 20 MB is not read", async () => {
    const file = join(createTestDirectory({ "long.wav": readFileSync(TONE_FILE) }), "long.wav");
    truncateSync(file, 20 * 1024 * 1024 + 1);
    await expect(decodeWavFile(file, 1)).rejects.toThrow("over 20 MB");
  });

  test("a corrupt header yields complete frames or a descriptive error", async () => {
    const mutations = fc.array(fc.tuple(fc.nat(47), fc.nat(255)), { maxLength: 4 });
    const property = fc.asyncProperty(mutations, fc.nat(200), async (bytes, length) => {
      const file = createRiffFile([FORMAT_CHUNK, createChunk("data", TONE_PCM.subarray(0, 200))]);
      for (const [offset, value] of bytes) file[offset] = value;
      await decodeWav(file.subarray(0, length), 1).then(
        ({ pcm, channels }) => expect(pcm.length % (2 * channels)).toBe(0),
        ({ message }) => expect(message).toMatch(/^its? /),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describeIfInstalled(["sox"], "with sox", () => {
  test("the generator rebuilds the tone byte for byte", () => {
    const output = join(createTestDirectory(), "alert.wav");
    execFileSync(process.execPath, [join(REPOSITORY_ROOT, "scripts/generate-alert.ts"), output]);
    expect(readFileSync(output).equals(readFileSync(TONE_FILE))).toBe(true);
  });

  test.each([
    "-b 32",
    "-e float -b 64",
    "-e float -b 32 -c 6",
    "-r 44100 -c 2",
    "-r 8000 -e mu-law",
    "-r 22050 -e a-law",
    "-r 96000 -b 24",
    "-B",
  ])("%s keeps its frequencies and amplitude", async (options) => {
    const file = join(createTestDirectory(), "converted.wav");
    execFileSync("sox", ["-D", TONE_FILE, ...options.split(" "), file]);
    const sound = await decodeWavFile(file, 1);
    expectFrequencies(sound);
    expect(detectSoundTones(sound).at(-1)?.peak).toBeCloseTo(0.65, 1);
  });
});
