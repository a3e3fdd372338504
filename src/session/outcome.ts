import stripAnsi from "strip-ansi";
import type { AgentMessage, ToolCall } from "../host/types.ts";
import { truncateText } from "../utils/format.ts";
import { getContentText, toContentBlocks } from "./content-refs.ts";
import { analyzeShellEffects } from "./shell-effects.ts";
import { getCallCommand } from "./tool-calls.ts";

/** How a tool call or a `!` command ended. */
export interface Outcome {
  failed: boolean;
  /** For display: "ok", "exit 1", "timed out", "aborted", "failed" or "failures in output". */
  status: string;
}

const SUCCESS: Outcome = { failed: false, status: "ok" };
const FAILURE_SUMMARY_PATTERN =
  /\bFAIL(?:ED|URE)?\b|(?<![\w.-])[1-9]\d* (?:tests? )?(?:failed|failing|failures?|errors?)\b|\berror(?: [A-Z]+\d+|\[E\d+\])?:|^(?:Traceback |panic: |not ok |npm (?:ERR!|error) |make\S*: \*\*\* |[#ℹ] fail [1-9])/m;
const FAILURE_LINE_PATTERN =
  /\b(?:fail(?:ed|ure|ing|s)?|fatal|panic|exception|expected|received|cannot|denied|not found|no such)\b|error\b|^\s*(?:not ok |E {2,}|[✗✘✖×●] )/i;
/** Operators after which the exit status no longer is that of an earlier command. */
const STATUS_MASKING_PATTERN = /[|;\n]/;
const SCANNED_CHAR_COUNT = 4000;
const MAX_LINE_LENGTH = 200;

const outcomes = new WeakMap<AgentMessage, Outcome>();

/** `cat test.log | tail` prints failures too, but only a program that the command runs can fail. */
const hasMaskedFailure = (command: string, output: string): boolean =>
  STATUS_MASKING_PATTERN.test(command) &&
  FAILURE_SUMMARY_PATTERN.test(
    stripAnsi(`${output.slice(0, SCANNED_CHAR_COUNT)}\n${output.slice(-SCANNED_CHAR_COUNT)}`),
  ) &&
  analyzeShellEffects(command, "/").runsUnknownProgram;

function computeOutcome(message: AgentMessage, call: ToolCall | undefined): Outcome {
  let [command, output] = [getCallCommand(call), ""];
  if (message.role === "bashExecution") {
    if (message.cancelled) return { failed: true, status: "aborted" };
    if (message.exitCode) return { failed: true, status: `exit ${message.exitCode}` };
    [command, output] = [message.command, message.output ?? ""];
  } else if (message.role === "toolResult") {
    output = getContentText(toContentBlocks(message.content));
    if (message.isError) {
      const [, exitCode, reason] =
        /^Command (?:exited with code (\d+)|(timed out|aborted))/m.exec(output.slice(-500)) ?? [];
      return { failed: true, status: exitCode ? `exit ${exitCode}` : (reason ?? "failed") };
    }
  }
  return command && hasMaskedFailure(command, output) ? { failed: true, status: "failures in output" } : SUCCESS;
}

/** The outcome of a `toolResult` message that answers `call`, or of a `bashExecution` message. */
export const getOutcome = ({ message, call }: { message: AgentMessage; call?: ToolCall }): Outcome =>
  outcomes.getOrInsertComputed(message, () => computeOutcome(message, call));

/** Up to `maxLineCount` distinct lines that explain a failure: the first matches, and the last one for the totals. */
export function extractFailureLines(output: string, maxLineCount: number): string[] {
  const lines = [
    ...new Set(
      stripAnsi(output)
        .split(/[\r\n]+/)
        .map((line) => truncateText(line.trim(), MAX_LINE_LENGTH)),
    ),
  ].filter((line) => line && !/^(?:Command exited with code|\[.*context_recall)/.test(line));
  if (lines.length <= maxLineCount) return lines;
  const matches = lines.filter((line) => FAILURE_LINE_PATTERN.test(line));
  if (matches.length === 0) return lines.slice(-maxLineCount);
  return matches.length > maxLineCount ? [...matches.slice(0, maxLineCount - 1), ...matches.slice(-1)] : matches;
}
