import { type FilterResult, filterProcessOutput, filterScriptOutput, filterToolOutput } from "./filters/pipeline.ts";
import { groupMatchesByFile } from "./grep-output.ts";
import { classifyCommandLine, type Shell } from "./shell/classify.ts";

export interface CompressedOutput {
  text: string;
  /** The number of removed lines by reason, for the marker. */
  summary: string;
  /** False if `text` contains every line of the output, in which case it must not be truncated. */
  isLossy: boolean;
}

type Compressor = (output: string) => Promise<CompressedOutput | undefined>;

/** Whether any output of `command` can be compressed. */
export const isCompressible = (command: string, isError: boolean, shell?: Shell): boolean =>
  selectCompressor(command, isError, shell) !== undefined;

/**
 * Compresses `output` with the filters that the kind of `command` permits. Returns undefined if the output must stay
 * unchanged. Every loop yields to the event loop, so a caller can cancel it with `runAbortable`.
 */
export async function compressOutput(
  command: string,
  output: string,
  isError: boolean,
  shell?: Shell,
): Promise<CompressedOutput | undefined> {
  return output.includes("\0") ? undefined : selectCompressor(command, isError, shell)?.(output);
}

function selectCompressor(command: string, isError: boolean, shell: Shell | undefined): Compressor | undefined {
  const kind = classifyCommandLine(command, shell);
  if (kind === "matches") return compressMatches;
  if (kind === "toolLog") return async (output) => addSummary(await filterToolOutput(output, isError, command));
  if (kind === "process" || (isError && (kind === "script" || kind === "report"))) {
    return async (output) => addSummary(await filterProcessOutput(output, isError, command));
  }
  return kind === "script" ? async (output) => addSummary(await filterScriptOutput(output, command)) : undefined;
}

async function compressMatches(output: string): Promise<CompressedOutput | undefined> {
  const text = await groupMatchesByFile(output);
  return text === undefined ? undefined : { text, summary: "Grouped by file, no match cut", isLossy: false };
}

function addSummary(result: FilterResult | undefined): CompressedOutput | undefined {
  if (!result) return undefined;
  const counts = [...result.removalCounts].map(([reason, count]) => `${count} ${reason}`);
  const summary = counts.length > 0 ? `Cut ${counts.join(", ")} lines` : "Cut formatting";
  return { text: result.text, summary, isLossy: true };
}
