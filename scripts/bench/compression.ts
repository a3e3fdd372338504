import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { compressOutput } from "../../src/compression/compress.ts";
import { compressShellResult, type ShellCall } from "../../src/compression/compress-result.ts";
import { MAX_OUTPUT_BYTES } from "../../src/compression/full-output.ts";
import { getHistoryItemText, SessionHistory } from "../../src/session/history.ts";
import { getCallCommand } from "../../src/session/tool-calls.ts";
import { runAbortable } from "../../src/utils/yielding.ts";
import { REPOSITORY_ROOT } from "../../test/harness/hosts.ts";
import { readBranch } from "../replay/recording.ts";
import { computeMedian, createDurationMetric, createMetric, type Metric } from "./metrics.ts";

const KB = 1024;
const MB = 1024 * KB;
const ABORT_DELAY_MS = 100;

function readRecordings(): (ShellCall & { isNoise: boolean })[] {
  const directory = join(REPOSITORY_ROOT, "test/fixtures/compression");
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => {
      const { command, exitCode, kind } = JSON.parse(readFileSync(join(directory, name, "case.json"), "utf8"));
      const text = readFileSync(join(directory, name, "output.txt"), "utf8");
      return { command, text, isError: exitCode !== 0, isNoise: kind === "noise" };
    });
}

async function measureMedianMs(runCount: number, task: () => unknown): Promise<number> {
  const durationsMs: number[] = [];
  for (let run = 0; run < runCount; run++) {
    const startMs = performance.now();
    await task();
    durationsMs.push(performance.now() - startMs);
  }
  return computeMedian(durationsMs);
}

/** The longest time for which `task` blocks the event loop. */
async function measureMaxStallMs(task: () => Promise<unknown>): Promise<number> {
  let [maxStallMs, lastTickMs] = [0, performance.now()];
  const recordTick = (): void => {
    maxStallMs = Math.max(maxStallMs, performance.now() - lastTickMs);
    lastTickMs = performance.now();
  };
  const timer = setInterval(recordTick, 1);
  await task();
  recordTick();
  clearInterval(timer);
  return maxStallMs;
}

async function measureCalls(calls: ShellCall[]): Promise<number[]> {
  const durationsMs: number[] = [];
  for (const call of calls) durationsMs.push(await measureMedianMs(9, () => compressShellResult(call)));
  return durationsMs;
}

const measureOutput = (output: string, runCount: number): Promise<number> =>
  measureMedianMs(runCount, () => compressOutput("npm test", output, true));

const repeatToLength = (length: number, text: string): string =>
  text.repeat(Math.ceil(length / text.length)).slice(0, length);

/** A line that repeats one of these almost matches many patterns, which exposes backtracking. */
const REPEATED_UNITS = [
  " ",
  ".",
  "a",
  "1",
  "-",
  "=",
  "a ",
  "a.",
  "a:",
  "a/",
  "1:",
  "| ",
  "^",
  "(",
  "_ ",
  "━",
  "\t",
  "\r",
];
const LINE_PREFIXES = ["", " ", "  at ", "ok ", "INFO ", "12 | ", "  1:2  error  ", "gcc ", "___ ", "test "];

/** Each output that consists of lines starts with `signatures`, which enables every recognizer. */
function createPathologicalOutputs(signatures: string): string[] {
  const lineGroups = REPEATED_UNITS.map((unit) =>
    LINE_PREFIXES.map((prefix) => `${prefix}${repeatToLength(1900, unit)}!\n`).join(""),
  );
  return [
    repeatToLength(MB, "x"),
    repeatToLength(MB, "\x1b["),
    repeatToLength(MB, "\n"),
    Buffer.from(Array.from({ length: MB }, (_, index) => 1 + ((index * 2654435761) % 255))).toString(),
    ...lineGroups.map((lines) => signatures + repeatToLength(Math.max(MB - signatures.length, MB / 4), lines)),
  ];
}

/** Times the built-in engine on the recorded fixtures, on large outputs and on pathological ones. */
export async function benchCompression(): Promise<Metric[]> {
  const recordings = readRecordings();
  const noisyRecordings = recordings.filter(({ isNoise }) => isNoise);
  // The first pass warms up the JIT compiler.
  await measureCalls(recordings);
  const recordingDurationsMs = await measureCalls(recordings);
  const durationsAt50KbMs = await measureCalls(
    noisyRecordings.map((recording) => ({ ...recording, text: repeatToLength(50 * KB, recording.text) })),
  );

  // The concatenation enables every recognizer, which no real output does.
  const mixedOutput = noisyRecordings.map(({ text }) => text).join("\n");
  const durationAt2MbMs = await measureOutput(repeatToLength(MAX_OUTPUT_BYTES / 10, mixedOutput), 3);
  const largestOutput = repeatToLength(MAX_OUTPUT_BYTES, mixedOutput);
  let durationAt20MbMs = 0;
  const maxStallMs = await measureMaxStallMs(async () => {
    durationAt20MbMs = await measureOutput(largestOutput, 1);
  });
  const abortedDurationMs = await measureMedianMs(3, () =>
    runAbortable(AbortSignal.timeout(ABORT_DELAY_MS), () => measureOutput(largestOutput, 1)).catch(() => {}),
  );
  const pathologicalDurationsMs: number[] = [];
  for (const output of createPathologicalOutputs(mixedOutput))
    pathologicalDurationsMs.push(await measureOutput(output, 1));

  return [
    createDurationMetric("compress the median recording", computeMedian(recordingDurationsMs), "< 1"),
    createDurationMetric("compress 50 KB, median tool", computeMedian(durationsAt50KbMs), "< 5"),
    createDurationMetric("compress 50 KB, slowest tool", Math.max(...durationsAt50KbMs)),
    createDurationMetric("compress 20 MB of all tools mixed", durationAt20MbMs),
    createDurationMetric("longest event loop stall at 20 MB", maxStallMs),
    createDurationMetric("abort latency at 20 MB", abortedDurationMs - ABORT_DELAY_MS, "< 200"),
    createMetric("time per byte at 20 MB relative to 2 MB", durationAt20MbMs / durationAt2MbMs / 10, "×", "< 2"),
    createDurationMetric("compress 1 MB of pathological input, worst", Math.max(...pathologicalDurationsMs)),
  ];
}

/** The recorded shell results of a session file. No command is run, and no log file is read. */
function readShellCalls(sessionFile: string): ShellCall[] {
  const history = new SessionHistory("/");
  for (const entry of readBranch(sessionFile)) history.applyEntry(entry);
  return history.items.flatMap((item) => {
    const { message, call } = item;
    const command = getCallCommand(call);
    return command && message.role === "toolResult"
      ? { command, text: getHistoryItemText(item), isError: message.isError }
      : [];
  });
}

async function measureSavings(name: string, calls: readonly ShellCall[]): Promise<Metric> {
  const countTextTokens = (text: string): number => countTokens(text, { disallowedSpecial: new Set() });
  let [tokens, sentTokens] = [0, 0];
  for (const call of calls) {
    tokens += countTextTokens(call.text);
    sentTokens += countTextTokens((await compressShellResult(call))?.text ?? call.text);
  }
  return createMetric(`${name}: saved of ${tokens} tokens`, 100 * (1 - sentTokens / (tokens || 1)), "%");
}

/** The share of shell output (o200k tokens, markers included) that the built-in engine saves. */
export async function benchSavings(sessionFiles: readonly string[]): Promise<Metric[]> {
  // pi itself would truncate a longer output, so it does not count as saved.
  const noisyRecordings = readRecordings().filter(({ isNoise, text }) => isNoise && text.length <= 50 * KB);
  const metrics = [await measureSavings("noisy recordings up to 50 KB", noisyRecordings)];
  for (const file of sessionFiles) metrics.push(await measureSavings(basename(file), readShellCalls(file)));
  if (sessionFiles.length > 1) metrics.push(await measureSavings("all sessions", sessionFiles.flatMap(readShellCalls)));
  return metrics;
}
