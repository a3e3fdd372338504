import { combineAnchoredPatterns } from "../../utils/patterns.ts";
import { forEachYielding } from "../../utils/yielding.ts";
import { LineBuffer, type RemovalReason } from "./line-buffer.ts";
import { applyFormats, type FormatRules, trimLines } from "./recognizer.ts";
import { RECOGNIZERS } from "./recognizers/index.ts";
import { removeCodeFrames } from "./stages/code-frames.ts";
import { groupDiagnostics } from "./stages/diagnostics.ts";
import { markDiffs } from "./stages/diffs.ts";
import { COMMON_RULES, HEURISTIC_RULES } from "./stages/generic-rules.ts";
import { collapseLogs, collapseProgressSteps, collapseSimilarLines } from "./stages/logs.ts";
import { restoreLastPassingTests } from "./stages/passing-tests.ts";
import { collapseDuplicateLines } from "./stages/repeats.ts";
import { removeLibraryFrames } from "./stages/stack-traces.ts";
import { removeEmptySuites } from "./stages/suites.ts";
import { extractTaskPrefixes } from "./stages/task-prefixes.ts";
import { parseTerminalOutput } from "./terminal.ts";

export interface FilterResult {
  text: string;
  /** The number of removed lines by reason. */
  removalCounts: ReadonlyMap<RemovalReason, number>;
}

/** Output with fewer redraws can be data that contains `\r`. */
const MIN_PROGRESS_BAR_REDRAWS = 5;

/** Matches an error with a message, as opposed to a count such as "70 errors". */
const ERROR_MESSAGE_PATTERN = /(?:error|fatal|failed|panic|exception)\b[^:]{0,80}: \D/i;

const SIGNATURES = RECOGNIZERS.map((format) => ({ format, signature: combineAnchoredPatterns(format.signature) }));
const ANY_SIGNATURE_PATTERN = combineAnchoredPatterns(...RECOGNIZERS.map(({ signature }) => signature));

/** Filters the output of a test runner, compiler, linter or installer. */
export async function filterToolOutput(output: string, hasFailed: boolean, command = ""): Promise<FilterResult> {
  const buffer = await createLineBuffer(output, command);
  await extractTaskPrefixes(buffer);
  await markDiffs(buffer);
  const formats = await detectFormats(buffer);
  const hasTestRunner = formats.some(({ remove }) => remove?.passing);
  await filterReports(buffer, [...formats, ...(hasTestRunner ? [] : [HEURISTIC_RULES]), COMMON_RULES]);
  await collapseLogs(buffer);
  await collapseProgressSteps(buffer);
  if (!hasFailed || hasTestRunner) await collapseSimilarLines(buffer);
  return createResult(buffer);
}

/**
 * Filters the output of a server, a job or a failed script. Returns undefined, because the output can be data, unless
 * it contains a recognized format, a log, a stack trace or a progress bar.
 */
export async function filterProcessOutput(
  output: string,
  hasFailed: boolean,
  command = "",
): Promise<FilterResult | undefined> {
  const buffer = await createLineBuffer(output, command);
  const hadProgressBar = (buffer.removalCounts.get("progress") ?? 0) >= MIN_PROGRESS_BAR_REDRAWS;
  await markDiffs(buffer);
  const formats = await detectFormats(buffer);
  if (formats.length > 0) await filterReports(buffer, formats);
  const hasTrace = await removeLibraryFrames(buffer);
  await collapseLogs(buffer);
  // The steps before a failure are not the requested data.
  if (hasFailed) await collapseProgressSteps(buffer);
  if (hasFailed && (hasTrace || (await buffer.hasLine(ERROR_MESSAGE_PATTERN)))) await collapseSimilarLines(buffer);
  const isLog =
    formats.length > 0 ||
    hadProgressBar ||
    hasTrace ||
    buffer.removalCounts.has("routine log") ||
    buffer.removalCounts.has("repeated");
  return isLog ? createResult(buffer) : undefined;
}

/**
 * Filters the output of a script with exit code 0, which is data even if it is a test report or a log. Only a stack
 * trace outside a recognized format indicates a failure whose exit code a handler or a pipe has masked.
 */
export async function filterScriptOutput(output: string, command: string): Promise<FilterResult | undefined> {
  const buffer = await createLineBuffer(output, command);
  return (await detectFormats(buffer)).length === 0 && (await removeLibraryFrames(buffer))
    ? filterProcessOutput(output, false, command)
    : undefined;
}

async function createLineBuffer(output: string, command: string): Promise<LineBuffer> {
  const { lines, redrawCount } = await parseTerminalOutput(output);
  const buffer = new LineBuffer(command);
  await buffer.append(lines);
  if (redrawCount > 0) buffer.removalCounts.set("progress", redrawCount);
  return buffer;
}

async function detectFormats({ lines }: LineBuffer): Promise<FormatRules[]> {
  const detectedFormats = new Set<FormatRules>();
  await forEachYielding(lines, ({ text }) => {
    if (!ANY_SIGNATURE_PATTERN.test(text)) return;
    for (const { format, signature } of SIGNATURES)
      if (!detectedFormats.has(format) && signature.test(text)) detectedFormats.add(format);
  });
  return RECOGNIZERS.filter((format) => detectedFormats.has(format));
}

async function filterReports(buffer: LineBuffer, formats: FormatRules[]): Promise<void> {
  await applyFormats(buffer, formats);
  await restoreLastPassingTests(buffer);
  await removeEmptySuites(buffer);
  await removeLibraryFrames(buffer);
  await removeCodeFrames(buffer);
  await trimLines(buffer, formats);
  await buffer.dropRemovedLines();
  await groupDiagnostics(buffer);
}

async function createResult(buffer: LineBuffer): Promise<FilterResult> {
  await buffer.dropRemovedLines();
  await collapseDuplicateLines(buffer);
  return { text: await buffer.render(), removalCounts: buffer.removalCounts };
}
