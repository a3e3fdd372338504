// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these patterns match escape codes

import stripAnsi from "strip-ansi";
import { combinePatterns } from "../../utils/patterns.ts";
import { forEachYielding } from "../../utils/yielding.ts";
import { splitLines } from "../split-lines.ts";
import { isBlank } from "./line-buffer.ts";

/** Node.js spinners use "cursor to column 1" instead of `\r`. */
const CURSOR_TO_COLUMN_1_PATTERN = /\x1b\[[01]?G/g;
const CURSOR_UP_PATTERN = /\x1b\[(\d*)[AF]/g;

const PROGRESS_PATTERN = combinePatterns(
  /\d ?%|\d\/\d|[█▉━⠀-⣿]|[#=]{3}|--:--|\d:\d\d:\d\d +\d/,
  /(?:\.\.\.|…) {0,200}$|^[-\\|/] *$/,
  // The live summaries of test runners.
  /\[queued\]|^ *(?:RUNS|Test Files|Tests|Start at|Duration|Test Suites:|Tests:|Snapshots:|Time:) /,
);
const FAILURE_PATTERN = /(?:error|warning|FAIL)\b/i;

export interface TerminalOutput {
  lines: string[];
  /** The number of progress lines that were overwritten. */
  redrawCount: number;
}

/**
 * Splits `output` into lines, without escape codes and overwritten progress. Other overwritten text is kept, because it
 * can be a message.
 */
export async function parseTerminalOutput(output: string): Promise<TerminalOutput> {
  const lines = await splitLines(output);
  if (!output.includes("\r") && !output.includes("\x1b")) return { lines, redrawCount: 0 };

  const terminalOutput: TerminalOutput = { lines: [], redrawCount: 0 };
  await forEachYielding(lines, (line) => {
    let rowsUp = 0;
    const normalizedLine = line
      .replace(CURSOR_TO_COLUMN_1_PATTERN, "\r")
      .replace(CURSOR_UP_PATTERN, (_code, rowCount: string) => {
        rowsUp += Number(rowCount || 1);
        return "\r";
      });
    eraseProgress(terminalOutput, rowsUp);
    const states = stripAnsi(normalizedLine)
      .split("\r")
      .filter((state) => !isBlank(state));
    const last = states.pop() ?? "";
    for (const state of states) {
      if (isProgress(state)) terminalOutput.redrawCount++;
      else terminalOutput.lines.push(state);
    }
    terminalOutput.lines.push(last);
  });
  return terminalOutput;
}

const isProgress = (text: string): boolean => PROGRESS_PATTERN.test(text) && !FAILURE_PATTERN.test(text);

/** Wrapped lines make `rowCount` an overestimate, so erasing stops at the first line that is not progress. */
function eraseProgress(terminalOutput: TerminalOutput, rowCount: number): void {
  for (let remaining = rowCount; remaining > 0; remaining--) {
    const last = terminalOutput.lines.at(-1);
    if (last === undefined || !(isBlank(last) || isProgress(last))) return;
    if (!isBlank(last)) terminalOutput.redrawCount++;
    terminalOutput.lines.pop();
  }
}
