import type { HistoryItem } from "../session/history.ts";
import { getOutcome } from "../session/outcome.ts";
import { formatCallLabel, formatPath, getCallPath, isFileMutationTool } from "../session/tool-calls.ts";
import { createExcerpt, sanitizeLine } from "../utils/format.ts";

const MAX_PATH_LENGTH = 90;

/** Such as `read src/cart.ts` or `user message`. A tool call and its result have the same label. */
export function formatItemLabel({ message, call, kind }: HistoryItem, cwd: string): string {
  const path = formatPath(getCallPath(call) ?? "", cwd);
  // The end of a long path identifies the file.
  if (call && path.length > MAX_PATH_LENGTH) return sanitizeLine(`${call.name} …${path.slice(-MAX_PATH_LENGTH)}`);
  if (call) return formatCallLabel(call, cwd);
  if (message.role === "toolResult") return createExcerpt(message.toolName ?? "tool");
  if (message.role === "bashExecution") return `! ${createExcerpt(message.command ?? "")}`;
  if (message.role === "custom") return `${createExcerpt(message.customType ?? "extension")} message`;
  return kind === "summary" ? "summary" : `${kind} message`;
}

/** The label with the outcome, such as `bash npm test, exit 1`. */
export function formatOrigin(item: HistoryItem, cwd: string): string {
  const { kind, call, counterpart } = item;
  const { failed, status } = getOutcome(kind === "toolCall" ? (counterpart ?? item) : item);
  const fileOffset = Number(call?.name === "read" && call.arguments?.offset);
  return [
    formatItemLabel(item, cwd),
    fileOffset > 1 && `from file line ${fileOffset}`,
    kind === "toolCall" && !isFileMutationTool(call?.name ?? "") && "arguments",
    kind === "toolResult" && isFileMutationTool(call?.name ?? "") && "result",
    failed && status,
  ]
    .filter(Boolean)
    .join(", ");
}

/** Names the other half of a tool call, such as `result: id 123456789`. */
export const formatCounterpart = ({ kind, counterpart }: HistoryItem): string | undefined =>
  counterpart && `${kind === "toolCall" ? "result" : "call"}: id ${counterpart.id}`;
