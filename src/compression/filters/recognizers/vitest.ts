import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";
import { type CapturedOutput, collapseCapturedOutput } from "../stages/test-output.ts";

/** Output is labeled with its test name. A test passed if a completed run reports no failure with that name. */
async function collapsePassingTestOutput(buffer: LineBuffer): Promise<void> {
  const failedNames = new Set<string>();
  const outputs: Array<CapturedOutput & { name: string }> = [];
  let hasFinished = false;
  await forEachYielding(buffer.lines, (line, index) => {
    hasFinished ||= line.text.startsWith(" Test Files  ");
    const [, kind, name] = /^( FAIL |stdout \| ).* > (.+)$/.exec(line.text) ?? [];
    if (!name) return 0;
    if (kind === " FAIL ") return void failedNames.add(name);
    const outputLines = buffer.takeMatchingLines(index + 1, /./);
    outputs.push({ name, outputLines, labels: [line] });
    return outputLines.length;
  });
  const passingOutputs = outputs.filter(({ name }) => !failedNames.has(name));
  if (hasFinished) await collapseCapturedOutput(buffer, passingOutputs);
}

export const vitest: Recognizer = {
  signature: / (?:RUN|DEV) {2}v\d| Test Files {2}\d|⎯{3,} (?:Failed|Unhandled) /,
  capturedOutput: [{ from: /^std(?:out|err) \| \S/, until: /^$/ }],
  preprocess: collapsePassingTestOutput,
  remove: {
    passing: [
      {
        // Only the line of a file shows where tests were skipped, and a retry indicates a flaky test.
        line: /^(?: ✓ (?: ?\S+ +)?\S+\.\w| {3,}✓ )(?!.*(?:\| \d+ (?:skipped|todo)|\(retry x\d))/,
        outside: { from: /^⎯+ (?:Failed|Unhandled) /, until: /^ Test Files / },
      },
    ],
    // In a terminal, a live summary is redrawn during the run. The final summary has wider padding.
    progress: [/^ ❯ \S.* (?:\[queued\]|\d+\/\d+)$|^ +(?:Test Files|Tests|Start at|Duration) \d/],
    repeated: [
      // Each failure is listed when it occurs, and again in full at the end.
      { line: /^ +× (?:.* > )?(.+?)(?: \d+ms)?$/, repeatedBy: /^ FAIL .* > (.+)$/ },
      { line: /^ +→ (.+)$/, repeatedBy: /^\w*Error: (.+)$/ },
      { line: /^- Expected$/, before: /^\+ Received$/, keep: "first" },
      { line: /^\+ Received$/, after: /^- Expected$/, keep: "first" },
    ],
    boilerplate: [
      /^ (?:RUN|DEV) {2}v\d|^ {3}(?:Start at|Duration) {2}\d|^⎯+(?:\[\d+\/\d+\]⎯)?$|^ +Coverage enabled with /,
    ],
  },
  trim: [[/ \/\/ Object\.is equality$/, ""]],
};
