import { crc32 } from "node:zlib";
import stripAnsi from "strip-ansi";
import type { ToolCall, ToolResultMessage } from "../host/types.ts";
import { toContentBlocks } from "../session/content-refs.ts";
import { getOutcome } from "../session/outcome.ts";
import { getCallCommand, getCallIdentity } from "../session/tool-calls.ts";
import type { CallObservation } from "./stuck-detector.ts";

/** Of a longer text, only this many characters at each end are compared. pi's own tools return at most 50 KB. */
const COMPARED_CHAR_COUNT = 30_000;
const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}";
const NUMBER = String.raw`\d{1,20}(?:[.,]\d{1,20})?`;
const TIME_UNIT = "(?:[nuµμm]?s|(?:nano|micro|milli|m)?sec(?:ond)?s?|min(?:ute)?s?|m|h(?:(?:ou)?rs?)?)";

/** Text that differs between two runs of the same failure. Counts and line numbers must not match. */
const VOLATILE_PATTERN = new RegExp(
  [
    // Dates, with the time if it is attached: 2027-01-08T10:36:04.120Z, npm's 2027-01-08T10_36_04_120Z, Fri Jan 8.
    String.raw`\b\d{4}[-/]\d\d[-/]\d\d(?:[T_ ]\d\d[:_-][\d:.,_-]{2,18}Z?)?`,
    String.raw`\b(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?(?:${MONTH} {1,2}\d\d?|\d\d? ${MONTH})\b`,
    // Clock times, but not a line and column, as in cart.ts:12:34 or ESLint's 12:34.
    String.raw`(?<![\d.])\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?(?: ?[ap]m)?| ?[ap]m\b|\.\d{1,9})`,
    String.raw`(?=\d)(?<=\bat |\[)\d\d?:\d\d\b`,
    // Vitest orders the phases in its Duration line by their time, and lists a passing test only if it is slow.
    String.raw`^ {0,8}(?:Duration +\d|✓ ).*\n?`,
    // Durations, with their parentheses, because test runners omit both below 1 ms.
    String.raw`\(?(?<![\w.])(?:${NUMBER} ?${TIME_UNIT}){1,3}\b\)?`,
    // Numbers without a unit that their label identifies.
    String.raw`(?=\d)(?<=(?:\b(?:time(?!out)|took|pid|seed)|elapsed|duration|latency|_ms)\w{0,12}["':= ]{1,8})[\d:.,]{1,30}`,
    // Unix times, recall ids, addresses, UUIDs and temporary paths.
    String.raw`\b\d{9,20}(?:\.\d{1,9})?\b|\b0x[\da-f]{6,16}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b`,
    String.raw`\(node:\d+\)|\bpi-[a-z]+-[\da-f]{8,32}|\bpytest-\d+|(?<=[\\/])\.?tmp[._-]?\w{6,}`,
  ].join("|"),
  "gim",
);

const WAIT_COMMAND_PATTERN = /(?<=(?:^|[;&|(\n]) {0,4}(?:sleep|timeout) )[\d.]+[smh]?/g;

/** Lines are sorted, because parallel tests print them in a varying order. */
function normalizeOutput(text: string): string {
  const comparedText =
    text.length > 2 * COMPARED_CHAR_COUNT
      ? text.slice(0, COMPARED_CHAR_COUNT) + text.slice(-COMPARED_CHAR_COUNT)
      : text;
  return stripAnsi(comparedText)
    .replace(VOLATILE_PATTERN, "")
    .replace(/[ \t]+|\(\)/g, "")
    .split("\n")
    .sort()
    .join("\n");
}

export function createCallObservation(call: ToolCall, result: ToolResultMessage, cwd: string): CallObservation {
  const command = getCallCommand(call);
  // Only the waiting time of a command is ignored. Any other changed duration in a call can be an attempted fix.
  const callHash = crc32(
    command === undefined ? getCallIdentity(call, cwd) : command.replace(WAIT_COMMAND_PATTERN, "").trim(),
  );
  const { failed } = getOutcome({ message: result, call });
  const output = toContentBlocks(result.content)
    .map((block) => (block.type === "text" ? normalizeOutput(block.text) : (block as { data?: string }).data))
    .join("\n");
  return { callHash, resultHash: crc32(`${failed} ${output}`, callHash), failed };
}
