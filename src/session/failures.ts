import { getItemCommand } from "./file-changes.ts";
import type { HistoryItem } from "./history.ts";
import { getOutcome } from "./outcome.ts";
import { getCallIdentity, isFileMutationTool, resolveCallPath } from "./tool-calls.ts";

/** Redirections and filters that only select which part of a command's output is shown. */
const OUTPUT_FILTER_PATTERN = /(?: 2>&1)?(?: ?\| ?(?:head|tail|grep|tee|cat)\b[^|;&]*)*$/;
const MAX_NORMALIZED_COMMAND_LENGTH = 2000;

/** Equal for operations of which a later one shows whether an earlier failure is resolved. */
function getRetryKey(result: HistoryItem, cwd: string): string {
  const { call } = result;
  const command = getItemCommand(result)?.trim();
  if (command !== undefined)
    return command.length > MAX_NORMALIZED_COMMAND_LENGTH ? command : command.replace(OUTPUT_FILTER_PATTERN, "");
  if (!call) return result.id;
  const path = resolveCallPath(call, cwd);
  return path ? JSON.stringify([isFileMutationTool(call.name) || call.name, path]) : getCallIdentity(call, cwd);
}

/** `grep`, `diff` and `test` report "no" with exit code 1 and no output. */
function isNegativeAnswer({ message }: HistoryItem): boolean {
  const [block] = message.role === "toolResult" ? message.content : [];
  return block?.type === "text" && /^(?:\(no output\))?\s*Command exited with code 1$/.test(block.text);
}

/** The failed results among `items` that no later run of the same operation has replaced. Newest first. */
export function findUnresolvedFailures(items: readonly HistoryItem[], cwd: string): HistoryItem[] {
  const seenKeys = new Set<string>();
  return items.toReversed().filter((item) => {
    if (item.kind !== "toolResult" && item.kind !== "shell") return false;
    const key = getRetryKey(item, cwd);
    if (seenKeys.has(key)) return false;
    seenKeys.add(key);
    return getOutcome(item).failed && !isNegativeAnswer(item);
  });
}
