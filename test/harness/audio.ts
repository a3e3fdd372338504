import { EventEmitter, once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withServers } from "./servers.ts";
import { waitUntil } from "./wait.ts";

export const PULSE_PROGRAMS: string[] = ["pulseaudio", "parec", "paplay", "aplay"];

export interface Tone {
  startMs: number;
  durationMs: number;
  hz: number;
  /** From 0 to 1. */
  peak: number;
}

export interface AudioCapture {
  /** Makes this capture the default sound device of a process. */
  env: Record<string, string>;
  /** Everything played, as 16-bit samples. */
  readPcm(): Buffer;
  /** The tones in the capture, read as 48 kHz mono. The bundled alert has three. */
  getTones(): Tone[];
  /** Resolves to `getTones()` once `count` have ended. */
  waitForTones(count: number): Promise<Tone[]>;
  stop(): Promise<void>;
}

export interface PulseServer extends AudioCapture {
  pids: { pulse: number };
  /** Resolves to `performance.now()` as the next audible sample arrives. */
  waitForSound(): Promise<number>;
  /** Starts the server again after it was killed. */
  restart(): Promise<void>;
}

const SAMPLE_RATE = 48_000;
const MIN_AUDIBLE_AMPLITUDE = 64;
/** Silence this long ends a tone. */
const TONE_GAP_SECONDS = 0.02;

/** The completed tones in the first channel of 16-bit `pcm`. */
export function detectTones(pcm: Buffer, sampleRate = SAMPLE_RATE, channels = 1): Tone[] {
  const tones: Tone[] = [];
  let burst: { start: number; end: number; peak: number; risingEdges: number[] } | undefined;
  for (let frame = 0, lastAudible = 0; (frame + 1) * channels * 2 <= pcm.length; frame++) {
    const sample = pcm.readInt16LE(frame * channels * 2);
    if (Math.abs(sample) >= MIN_AUDIBLE_AMPLITUDE) {
      burst ??= { start: frame, end: frame, peak: 0, risingEdges: [] };
      if (lastAudible < 0 && sample > 0 && frame > burst.start) burst.risingEdges.push(frame);
      [burst.end, burst.peak, lastAudible] = [frame, Math.max(burst.peak, Math.abs(sample)), sample];
    } else if (burst && frame - burst.end > TONE_GAP_SECONDS * sampleRate) {
      const { start, end, peak, risingEdges } = burst;
      const cycleFrames = ((risingEdges.at(-1) ?? 0) - (risingEdges[0] ?? 0)) / (risingEdges.length - 1);
      const [startMs = 0, durationMs = 0] = [start, end - start].map((frames) =>
        Math.round((1000 * frames) / sampleRate),
      );
      tones.push({ startMs, durationMs, hz: Math.round(sampleRate / cycleFrames), peak: peak / 32768 });
      burst = undefined;
    }
  }
  return tones;
}

function createCapture(env: AudioCapture["env"], readPcm: () => Buffer, stop: () => Promise<void>): AudioCapture {
  const getTones = (): Tone[] => detectTones(readPcm());
  const waitForTones = (count: number): Promise<Tone[]> =>
    waitUntil(
      () => [getTones()].find((detected) => detected.length >= count),
      () => `${count} tones, received ${JSON.stringify(getTones())}`,
      { intervalMs: 50 },
    );
  return { env, readPcm, getTones, waitForTones, stop };
}

/** An ALSA device that appends to a file. It has no clock, so it keeps every byte however busy the machine is. */
export const startAlsaCapture = (): Promise<AudioCapture> =>
  withServers(async ({ directory, stop }) => {
    const [config, recording] = [join(directory, "asound.conf"), join(directory, "played.raw")];
    writeFileSync(recording, "");
    // Given a file, ALSA would truncate it each time the device opens.
    writeFileSync(
      config,
      `pcm.default { type file; format raw; file "|/bin/cat >> '${recording}'"; slave.pcm.type null }`,
    );
    return createCapture({ ALSA_CONFIG_PATH: config }, () => readFileSync(recording), stop);
  });

/** A private PulseAudio server, which is also ALSA's default device. It plays in real time. */
export const startPulse = (): Promise<PulseServer> =>
  withServers(async ({ directory, start, stop }) => {
    const [config, chunks] = [join(directory, "asound.conf"), [] as Buffer[]];
    const socket = join(directory, "pulse.sock");
    const env = { ALSA_CONFIG_PATH: config, PULSE_SERVER: `unix:${socket}` };
    writeFileSync(config, "pcm.default.type pulse");
    const soundEvents = new EventEmitter();
    const record = (samples: Buffer): void => {
      chunks.push(samples);
      if (samples.some(Boolean)) soundEvents.emit("sound", performance.now());
    };

    const pulse: PulseServer = {
      ...createCapture(env, () => Buffer.concat(chunks), stop),
      pids: { pulse: 0 },
      waitForSound: async () => (await once(soundEvents, "sound", { signal: AbortSignal.timeout(30_000) }))[0],
      async restart() {
        rmSync(socket, { force: true });
        const options = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --realtime=no --disable-shm=yes";
        const modules = [
          `--load=module-null-sink sink_name=capture format=s16le rate=${SAMPLE_RATE} channels=1 norewinds=1`,
          `--load=module-native-protocol-unix socket=${socket} auth-anonymous=1`,
        ];
        const missingBusAddress = `unix:path=${join(directory, "no-bus")}`;
        const isolatedEnv = { DBUS_SESSION_BUS_ADDRESS: missingBusAddress, DBUS_SYSTEM_BUS_ADDRESS: missingBusAddress };
        pulse.pids.pulse = start(["pulseaudio", ...options.split(" "), ...modules], isolatedEnv).pid;
        await waitUntil(
          () => existsSync(socket),
          () => "PulseAudio",
        );
        const format = `--device=capture.monitor --raw --format=s16le --rate=${SAMPLE_RATE} --channels=1 --latency-msec=10`;
        await once(start(["parec", ...format.split(" ")], env).stdout.on("data", record), "data");
      },
    };
    await pulse.restart();
    return pulse;
  });
