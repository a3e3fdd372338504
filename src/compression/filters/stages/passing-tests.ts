import { combinePatterns } from "../../../utils/patterns.ts";
import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer, OutputLine } from "../line-buffer.ts";
import type { LineRule } from "../recognizer.ts";

const TEST_COUNT_PATTERN =
  /\b\d+ +(?:[Tt]ests?|specs?|examples?|scenarios?|checks|cases|assertions?|suites?)\b|\b\d+(?:\/| of )\d+ (?:passed|ok)\b/;

/** A line that reports the totals of a test run, and thereby that the run completed. */
export const TEST_TOTALS_PATTERN = combinePatterns(
  TEST_COUNT_PATTERN,
  /\b\d+ +(?:pass(?:ed|es|ing)?|fail(?:ed|ures?|ing)?|successes)\b/,
  /\b(?:Tests(?: run)?|Passed|Ok|TOTAL|Tests Passed)[:=] *\d|^[#ℹ] (?:tests|pass) +\d|^(?:ok {2}|FAIL)\t/,
);

/** An abnormal end of a process. The messages of make and of shells have the same structure in every locale. */
const TERMINATION_PATTERN = combinePatterns(
  /^\S*make\S*: \*\*\* |^\S+: \S+ \d+ ?: +\d+ \S|\(core dumped\)|\bSIG(?:SEGV|ABRT|BUS|FPE|ILL|KILL)\b/,
  /Segmentation fault|Aborted|Killed|Bus error|Floating point exception|Assertion .* failed/,
);

/** Excludes pytest's error lines, a trailing remark such as "(leaked 128 bytes)", and totals. */
const PASSING_TEST_GUARD = String.raw`^(?!E |.* \([a-z]{3,} [^()]*\)$|.*(?:${TEST_COUNT_PATTERN.source}))`;

/** Common formats of a passing test. A few such lines are not sufficient evidence of a test run. */
export const PASSING_TEST_RULES: LineRule[] = [
  // Build tools use the same check marks for their result.
  /\s*[✓✔√] (?![Bb]uil[dt] |Compiled|No |All |Done|\d+ (?:modules|pass))(?!.*(?:# SKIP|# TODO|[Ww]arning))/,
  /\s*(?:PASS(?:ED)?:?|\[ *(?:PASS(?:ED)?|OK|[Pp]ass|ok) *\]|\(pass\))\s+(?![Aa]ll )[^\s\d](?!.*[Ww]arning)/,
  /\s*ok(?: \d+| +-)? +[A-Za-z-](?!.*(?:\t|# *(?:SKIP|TODO|skip|todo)))/,
  /.*(?:\.\. ?|:\d+:\w+:| \[ ?)(?:ok|OK|PASS(?:ED)?|[Pp]assed)(?: ?\])?(?: +[([]?[\d.]+ ?[mµn]?s[)\]]?)?$/,
  /.* (?:passed|PASSED) (?:\(|in |after )[\d.]+ ?(?:[mµn]?s|seconds?)\)?\.?$/,
  // Pester.
  /\s+\[\+\] .* [\d.]+m?s \([\d.]+m?s\|[\d.]+m?s\)$/,
].map(({ source }) => ({ line: new RegExp(`(?=^${source})${PASSING_TEST_GUARD}`), minMatches: 4 }));

/**
 * Restores the last passing test before a crash, and the last one of a run without totals. It is the only record of how
 * far the run got, or is itself the totals line in an unknown format.
 */
export async function restoreLastPassingTests(buffer: LineBuffer): Promise<void> {
  if (!buffer.removalCounts.has("passing")) return;
  let lastPassingLine: OutputLine | undefined;
  await forEachYielding(buffer.lines, (line) => {
    if (line.removalReason === "passing") lastPassingLine = line;
    else if (lastPassingLine && TERMINATION_PATTERN.test(line.text)) buffer.restore(lastPassingLine);
    else if (lastPassingLine && TEST_TOTALS_PATTERN.test(line.text)) lastPassingLine = undefined;
  });
  if (lastPassingLine) buffer.restore(lastPassingLine);
}
