// Rebuilds the bundled tone with sox: `npm run generate:alert [-- OUTPUT]`.
import { spawnSync } from "node:child_process";
import { join } from "node:path";

const FADE_SECONDS = 0.01;

/** Fades prevent clicks, and gaps separate consecutive notes of the same frequency. */
const NOTES = [
  { seconds: 0.15, hz: 580, volume: 0.55, gapSeconds: 0.07 },
  { seconds: 0.15, hz: 580, volume: 0.55, gapSeconds: 0.07 },
  { seconds: 0.55, hz: 880, volume: 0.65, gapSeconds: 0.05 },
];

const output = process.argv[2] ?? join(import.meta.dirname, "../assets/alert.wav");
const effects = NOTES.map(
  ({ seconds, hz, volume, gapSeconds }) =>
    `synth ${seconds} sine ${hz} vol ${volume} fade h ${FADE_SECONDS} ${seconds} ${FADE_SECONDS} pad 0 ${gapSeconds}`,
).join(" : ");

// -D turns off dither, whose random noise would make each build differ.
const format = "-D -n -r 48000 -c 1 -b 16 -e signed-integer -t wav";
const sox = spawnSync("sox", [...format.split(" "), output, ...effects.split(" ")], { stdio: "inherit" });
if (sox.error) console.error(`Could not run sox (${sox.error.message}). Install it, then try again.`);
process.exitCode = sox.status ?? 1;
