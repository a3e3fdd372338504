import { readFile } from "node:fs/promises";
import { type BashToolDetails, DEFAULT_MAX_BYTES, truncateTail } from "@mariozechner/pi-coding-agent";
import { formatShellResult, parseShellResult } from "./shell-result.ts";

export const MAX_OUTPUT_BYTES = 20 * 1024 * 1024;
/** Millions of short lines take gigabytes of memory, whose garbage collection blocks pi. */
const MAX_OUTPUT_LINES = 1_000_000;

/**
 * Replaces the tail in the truncated result `text` with the content of pi's log file. `details` are those of the
 * tool's last update: the path in `text` is not trusted, because the command can print a notice of its own.
 */
export async function expandResult(
  text: string,
  isError: boolean,
  { fullOutputPath, truncation }: BashToolDetails,
): Promise<string | undefined> {
  if (!fullOutputPath || !truncation) return undefined;
  if (truncation.totalBytes > MAX_OUTPUT_BYTES || truncation.totalLines > MAX_OUTPUT_LINES) return undefined;
  const result = parseShellResult(text, isError);
  // The command can delete or overwrite the file, as `rm -r /tmp/*` does.
  const output = await readFile(fullOutputPath, "utf8").catch(() => undefined);
  return output?.trimEnd().endsWith(result.output.trimEnd()) ? formatShellResult({ ...result, output }) : undefined;
}

/** The inverse of `expandResult`, for a `text` that other extensions may have edited. Undefined if it fits already. */
export function truncateResult(text: string, isError: boolean): string | undefined {
  const result = parseShellResult(text, isError);
  // `truncateTail` splits its whole input into lines.
  const { content, truncated } = truncateTail(result.output.slice(-2 * DEFAULT_MAX_BYTES));
  return truncated ? formatShellResult({ ...result, output: content }) : undefined;
}
