import { combineAnchoredPatterns } from "../../../utils/patterns.ts";
import { filterYielding, forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";

/** The line prefixes of BuildKit, `pnpm -r`, Turborepo and concurrently. */
const TASK_PREFIX_PATTERN = combineAnchoredPatterns(
  /#\d+ \d+\.\d+(?: |$)/,
  // Package names are lowercase, unlike the start of "Failed test: …".
  /[a-z\d.@][\w./@-]*[ :](?:test|build|lint|check|typecheck)(?::[\w-]+)?:(?: |$)/,
  /\[\d\](?: |$)/,
);

const ELAPSED_SECONDS_PATTERN = /\d+\.\d+ ?$/;

const MIN_PREFIXED_LINE_COUNT = 8;

/** Moves task prefixes from `text` to `taskPrefix`, so that recognizers match the output of the tasks. */
export async function extractTaskPrefixes({ lines }: LineBuffer): Promise<void> {
  const prefixedLines = await filterYielding(lines, ({ text }) => TASK_PREFIX_PATTERN.test(text));
  if (prefixedLines.length < MIN_PREFIXED_LINE_COUNT) return;
  await forEachYielding(prefixedLines, (line) => {
    const prefix = TASK_PREFIX_PATTERN.exec(line.text)?.[0] ?? "";
    line.text = line.text.slice(prefix.length);
    line.taskPrefix = prefix.replace(ELAPSED_SECONDS_PATTERN, "");
  });
}
