import { filterYielding, forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";
import { type CapturedOutput, collapseCapturedOutput } from "../stages/test-output.ts";

const PASSING_PACKAGE_PATTERN = /^ok {2}\t\S+\t[\d.]+s$/;
/** Packages whose tests did not run. */
const UNTESTED_PACKAGE_PATTERNS = [/^ok {2}\t\S+\t\(cached\)$/, /^\? {3}\t\S+\t\[no test files\]$/];
const MIN_COLLAPSED_PACKAGE_COUNT = 5;

const RESULT_PATTERN = /^(?:--- [A-Z]+: |(?:ok {2}|FAIL|\? {3})\t|PASS$|FAIL$)/;

/** Go prints the output of a test before its result. */
async function markFailingTestOutput({ lines }: LineBuffer): Promise<void> {
  let isInFailure = false;
  await forEachYielding(lines.toReversed(), (line) => {
    if (RESULT_PATTERN.test(line.text)) isInFailure = line.text.startsWith("--- FAIL");
    // The indented lines of a race report are stack frames, not test output.
    else if (isInFailure && /^(?:[^\s=]| +\S+\.go:\d+: )/.test(line.text)) line.role = "captured";
  });
}

/** Packages can share a test name, so a name counts as passed only if all its results are PASS. */
async function collapsePassingTestOutput(buffer: LineBuffer): Promise<void> {
  const hasPassed = new Map<string, boolean>();
  const outputs: Array<CapturedOutput & { name: string }> = [];
  await forEachYielding(buffer.lines, (line, index) => {
    const [, keyword, name] = /^(?:=== | *--- )([A-Z]+):? +(\S+)/.exec(line.text) ?? [];
    if (!name) return;
    const outputLines = buffer.takeMatchingLines(index + 1, /^ +\S+\.go:\d+: /);
    if (!line.text.startsWith("===")) hasPassed.set(name, keyword === "PASS" && hasPassed.get(name) !== false);
    else if (/^(?:=== | *--- )/.test(buffer.getText(index + 1 + outputLines.length)))
      outputs.push({ name, outputLines, labels: [line] });
  });
  await collapseCapturedOutput(
    buffer,
    outputs.filter(({ name }) => hasPassed.get(name)),
  );
}

/** Keeps the first and last of many cached or testless packages, and their count. */
async function collapseUntestedPackages(buffer: LineBuffer): Promise<void> {
  for (const pattern of UNTESTED_PACKAGE_PATTERNS) {
    const packages = await filterYielding(buffer.lines, ({ text }) => pattern.test(text));
    const last = packages.at(-1);
    if (!last || packages.length < MIN_COLLAPSED_PACKAGE_COUNT) continue;
    last.annotation = `[${packages.length} similar lines in total]`;
    for (const line of packages.slice(1, -1)) buffer.markRemoved(line, "repeated");
  }
}

export const go: Recognizer = {
  signature:
    /=== RUN {3}\S| *--- (?:PASS|FAIL): \S+ \(|(?:ok {2}|FAIL)\t\S+[\t ]|go: downloading \S+ v|goroutine \d+ .*\]:$/,
  preprocess: async (buffer) => {
    await markFailingTestOutput(buffer);
    await collapsePassingTestOutput(buffer);
    await collapseUntestedPackages(buffer);
  },
  remove: {
    passing: [
      /^ *--- PASS: \S+ \([\d.]+s\)$/,
      { line: /^PASS$/, before: /^(?:ok {2}\t|coverage: )/, keep: "last" },
      // Go prints no totals, so the last package is kept to show how the run ended.
      { line: PASSING_PACKAGE_PATTERN, requires: /^FAIL/, keep: "last" },
      { line: PASSING_PACKAGE_PATTERN, minMatches: 10, keep: "last" },
    ],
    progress: [
      // Above test output, the line identifies the test.
      { line: /^=== (?:RUN|PAUSE|CONT|NAME) +\S+$/, before: /^(?:=== [A-Z]| *--- [A-Z]+: )/ },
      { line: /^go: downloading \S+ v\S+$/, keep: "last" },
    ],
    "library frame": [/^goroutine \d+ .*\[(?:GC \w+|force gc|finalizer wait|cleanup wait)\b.*\]:$/],
    boilerplate: [{ line: /^FAIL$/, before: /^FAIL\t/ }],
  },
  trim: [
    // Addresses differ between frames, which would prevent collapsing a recursion.
    [/^(\t\S+:\d+) \+0x.*/, "$1"],
    [/^([\w./*()-]+)\(\{?0x[\da-fx?{}, .]+\)$/, "$1(...)"],
    [/^( *--- (?:FAIL|SKIP): \S+) \(0\.\d+s\)$/, "$1"],
  ],
};
