import { filterYielding, forEachYielding } from "../../../utils/yielding.ts";
import { isBlank, type LineBuffer } from "../line-buffer.ts";
import { hasErrorIndicator } from "../severity.ts";
import {
  INFO_LOG_PATTERN,
  LEVELED_LOG_PATTERN,
  PLAIN_TEXT_PATTERN,
  PROGRESS_STEP_PATTERN,
  TIMESTAMP_PREFIX_PATTERN,
} from "./log-patterns.ts";
import { MIN_LOG_LINE_COUNT, summarizeTemplates } from "./log-templates.ts";

/** Every distinct warning is kept, so only an attempt counter or a duration may vary within a group. */
const WARNING_FIELD_PATTERN = /(?<=(?:attempt|retry|try)"?[ =#:]{1,2})\d+|\b\d+(?:\.\d+)? ?m?s\b/gi;

/** A shorter series is more likely to be the output of a test. */
const MIN_PROGRESS_STEP_COUNT = 20;
const MIN_PLAIN_LINE_COUNT = 50;

interface SeriesOptions {
  patterns: RegExp[];
  minLineCount: number;
  /** Ignores an isolated match, which is usually part of a record such as a failure report. */
  requiresAdjacentMatch?: boolean;
}

/** Collapses the log lines of each statement to samples and a count. */
export async function collapseLogs(buffer: LineBuffer): Promise<void> {
  // Measurements also have timestamps. Only an error among such lines identifies them as a log.
  const isUnleveledLog =
    (await buffer.hasLine(TIMESTAMP_PREFIX_PATTERN)) && (await buffer.hasLine({ test: hasErrorIndicator }));
  await collapseSeries(buffer, {
    patterns: isUnleveledLog ? [INFO_LOG_PATTERN, TIMESTAMP_PREFIX_PATTERN] : [INFO_LOG_PATTERN],
    minLineCount: MIN_LOG_LINE_COUNT,
  });
  await collapseWarnings(buffer);
}

/** Collapses progress messages. Not for an unknown program that succeeded, where they can be data. */
export const collapseProgressSteps = (buffer: LineBuffer): Promise<void> =>
  collapseSeries(buffer, {
    patterns: [PROGRESS_STEP_PATTERN],
    minLineCount: MIN_PROGRESS_STEP_COUNT,
    requiresAdjacentMatch: true,
  });

/** Collapses any long series of prose. Not for a failure without another explanation, where it lists the findings. */
export const collapseSimilarLines = (buffer: LineBuffer): Promise<void> =>
  collapseSeries(buffer, {
    patterns: [PLAIN_TEXT_PATTERN],
    minLineCount: MIN_PLAIN_LINE_COUNT,
    requiresAdjacentMatch: true,
  });

async function collapseWarnings(buffer: LineBuffer): Promise<void> {
  // A warning that a stack trace or another detail follows is kept.
  const isRecordBoundary = (text: string): boolean => isBlank(text) || LEVELED_LOG_PATTERN.test(text);
  const warnings = await filterYielding(
    buffer.lines,
    ({ text, role, removalReason, isDiff }, index) =>
      !(role || removalReason || isDiff) &&
      LEVELED_LOG_PATTERN.test(text) &&
      hasErrorIndicator(text) &&
      isRecordBoundary(buffer.getText(index + 1)),
  );
  const redundantLines = await summarizeTemplates(warnings, MIN_LOG_LINE_COUNT, WARNING_FIELD_PATTERN);
  await forEachYielding([...redundantLines], (line) => buffer.markRemoved(line, "repeated"));
}

async function collapseSeries(
  buffer: LineBuffer,
  { patterns, minLineCount, requiresAdjacentMatch }: SeriesOptions,
): Promise<void> {
  const lines = await filterYielding(buffer.lines, ({ text, removalReason }) => !removalReason && !isBlank(text));
  const matchesAt = (index: number): boolean => patterns.some((pattern) => pattern.test(lines[index]?.text ?? ""));
  const routineLines = await filterYielding(
    lines,
    ({ text, role, isDiff }, index) =>
      !(role || isDiff) &&
      matchesAt(index) &&
      !hasErrorIndicator(text) &&
      (!requiresAdjacentMatch || matchesAt(index - 1) || matchesAt(index + 1)),
  );
  const redundantLines = await summarizeTemplates(routineLines, minLineCount);
  await forEachYielding(lines, (line, index) => {
    if (!redundantLines.has(line)) return;
    // The line before an error often names the item that was being processed.
    const next = lines[index + 1];
    if (!next || redundantLines.has(next) || !hasErrorIndicator(next.text)) buffer.markRemoved(line, "routine log");
  });
}
