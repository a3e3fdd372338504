import { estimateTextTokens } from "../accounting/estimate.ts";
import { computeRecallId, formatRecallHint, type OriginalOutput } from "../session/original-output.ts";
import { type CompressedOutput, compressOutput } from "./compress.ts";
import type { Shell } from "./shell/classify.ts";
import { formatShellResult, parseShellResult, type ShellResult } from "./shell-result.ts";
import { truncateKeepingErrors } from "./truncate.ts";

/** Bounds the growth of the session file. Longer originals keep their head and their tail. */
export const MAX_ORIGINAL_LENGTH = 2_000_000;

/** A smaller saving does not justify a marker, and is within the error of the estimate. */
const MIN_SAVED_TOKENS = 30;
const MIN_SAVED_RATIO = 0.1;
/** A saving of this many characters that also halves the text needs no token estimate, which is the slowest step. */
const MIN_EVIDENT_SAVED_CHARS = 2000;
const REPEATED_CHARACTER_PATTERN = /(\W)\1+/g;

export interface ShellCall {
  command: string;
  shell?: Shell;
  /** The result that pi would send. */
  text: string;
  /** The result before truncation, after the `tool_result` handlers of all extensions. */
  fullText?: string;
  isError: boolean;
}

export interface CompressedResult {
  /** The replacement for `ShellCall.text`. */
  text: string;
  original: OriginalOutput & { savedTokens: number };
}

/** Compresses one shell result. Returns undefined if `call.text` should be sent unchanged. */
export async function compressShellResult(call: ShellCall): Promise<CompressedResult | undefined> {
  const compressedFullText = call.fullText && (await compressFullText(call, call.fullText));
  if (compressedFullText) return compressedFullText;
  const result = parseShellResult(call.text, call.isError);
  return createResult(call, result, await compressCallOutput(call, result), false);
}

const compressCallOutput = (
  { command, isError, shell }: ShellCall,
  { output }: ShellResult,
): Promise<CompressedOutput | undefined> => compressOutput(command, output, isError, shell);

async function compressFullText(call: ShellCall, fullText: string): Promise<CompressedResult | undefined> {
  const result = parseShellResult(fullText, call.isError);
  result.truncationNotice = result.fullOutputPath && `[Full output: ${result.fullOutputPath}]`;
  const compressed = await compressCallOutput(call, result);
  const compressedResult = createResult(call, result, compressed, true);
  if (compressedResult || !compressed?.isLossy) return compressedResult;

  const truncated = await truncateKeepingErrors(compressed.text, call.text.length);
  if (!truncated) return undefined;
  const summary = `${compressed.summary}, and ${truncated.removedLineCount} early lines for size`;
  return createResult(call, result, { text: truncated.text, summary, isLossy: true }, true);
}

function createResult(
  call: ShellCall,
  result: ShellResult,
  compressed: CompressedOutput | undefined,
  isFullLog: boolean,
): CompressedResult | undefined {
  if (!compressed || compressed.text.length >= call.text.length) return undefined;
  const originalText = limitOriginalLength(result.output);
  const id = computeRecallId(originalText);
  const marker = `[${compressed.summary}; ${formatRecallHint(id)}]`;
  const text = formatShellResult({ ...result, output: compressed.text }, marker);
  if (!isSignificantlySmaller(text, call.text)) return undefined;
  const savedTokens = estimateTextTokens(call.text) - estimateTextTokens(text);
  return { text, original: { id, text: originalText, isFullLog, savedTokens } };
}

function limitOriginalLength(output: string): string {
  if (output.length <= MAX_ORIGINAL_LENGTH) return output;
  const partLength = MAX_ORIGINAL_LENGTH / 2;
  const notice = `[${output.length - MAX_ORIGINAL_LENGTH} characters are not stored. They are in the "Full output" file.]`;
  return `${output.slice(0, partLength)}\n${notice}\n${output.slice(-partLength)}`.toWellFormed();
}

/** Ignores separators and padding, which some tokenizers encode in very few tokens. */
function isSignificantlySmaller(text: string, baseline: string): boolean {
  if (Buffer.byteLength(text) >= Buffer.byteLength(baseline)) return false;
  const unpaddedText = text.replace(REPEATED_CHARACTER_PATTERN, "$1");
  const unpaddedBaseline = baseline.replace(REPEATED_CHARACTER_PATTERN, "$1");
  if (unpaddedBaseline.length - unpaddedText.length >= Math.max(unpaddedText.length, MIN_EVIDENT_SAVED_CHARS))
    return true;
  const baselineTokens = estimateTextTokens(unpaddedBaseline);
  return (
    baselineTokens - estimateTextTokens(unpaddedText) >= Math.max(MIN_SAVED_TOKENS, baselineTokens * MIN_SAVED_RATIO)
  );
}
