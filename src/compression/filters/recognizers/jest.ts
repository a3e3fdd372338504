import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";
import { type CapturedOutput, collapseCapturedOutput } from "../stages/test-output.ts";

/** Jest attributes output to files, not tests, so only the output of a passing file is collapsed. */
async function collapsePassingTestOutput(buffer: LineBuffer): Promise<void> {
  const passingFiles = new Set<string | undefined>();
  const outputs: Array<CapturedOutput & { file: string | undefined }> = [];
  let currentFile: string | undefined;
  await forEachYielding(buffer.lines, (line, index) => {
    const [, status, file] = /^ ?(PASS|FAIL) +(\S+)/.exec(line.text) ?? [];
    if (status === "PASS") passingFiles.add(file);
    if (status) currentFile = buffer.getText(index + 1) === "  ● Console" ? file : undefined;
    if (!/^ +console\.(?:log|info|debug)$/.test(line.text)) return 0;
    const outputLines = buffer.takeMatchingLines(index + 1, /./);
    const callSite = buffer.lines[index + outputLines.length + 2];
    // With `--verbose`, output precedes the result of its file, and only the call site identifies the file.
    const callerFile = /^ +at (?:.* \()?([^\s:]+):\d+:\d+\)?$/.exec(callSite?.text ?? "")?.[1];
    if (callSite && callerFile)
      outputs.push({ file: currentFile ?? callerFile, outputLines, labels: [line, callSite] });
    return outputLines.length;
  });
  await collapseCapturedOutput(
    buffer,
    outputs.filter(({ file }) => passingFiles.has(file)),
  );
}

export const jest: Recognizer = {
  signature: /Test Suites: +\d| ?(?:PASS|FAIL) +\S+\.[cm]?[jt]sx?(?: \(|$)/,
  // A message can contain blank lines. It ends at the call site or at its code frame.
  capturedOutput: [{ from: /^ +console\.(?:log|info|warn|error|debug)$/, until: /^ {6}at |^ +(?:> )?\d+ \||^\S/ }],
  preprocess: collapsePassingTestOutput,
  remove: {
    passing: [
      // Jest's own PASS line ends in a file name and an optional duration. Any other is test output.
      /^ ?PASS +\S.*\.[a-z]\w*(?: \([^()]+\))?$/,
      { line: /^ +[✓√] /, outside: { from: /^ {2}● /, until: /^ ?(?:PASS|FAIL) |^Test Suites: / } },
    ],
    repeated: [{ line: /^ +[✕×] (.+?)(?: \(\d+ ms\))?$/, repeatedBy: /^ {2}● (?:.* › )?(.+)$/ }],
    boilerplate: [
      // Jest prints the same advice after every syntax error.
      {
        line: /^ +(?:Jest failed to parse|Out of the box Jest|By default "node_modules"|Here's what you can do|• (?:If|To) |You'll find more|For information about|https:\/\/jestjs\.io)/,
        within: { from: /Jest encountered an unexpected token$/, until: /^ +Details:$/ },
      },
      /^(?:Snapshots: +0 total$|Time: +[\d.]+ m?s|Ran all test suites\.$| {2}● Console$)/,
    ],
  },
  trim: [[/ \/\/ (?:Object\.is|deep) equality$/, ""]],
};
