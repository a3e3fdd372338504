import type { MessagePart } from "../../accounting/parts.ts";
import { getHistoryItemText, type HistoryItem } from "../../session/history.ts";
import { formatRecallHint } from "../../session/original-output.ts";
import { extractFailureLines, getOutcome } from "../../session/outcome.ts";
import { formatCallLabel, isFileMutationTool } from "../../session/tool-calls.ts";
import { formatTokens, sanitizeLine, truncateLabel, truncateText } from "../../utils/format.ts";

/** A stub states the size of content of at least this many tokens. */
const MIN_STATED_TOKENS = 500;
const MAX_FAILURE_LINE_LENGTH = 80;

/** Every plan estimates the stub of every part. */
const descriptionsByPart = new WeakMap<MessagePart, string>();

/** Models seldom recall a stub, so it includes the status and the line that summarizes the failure. */
function formatFailure(label: string, item: HistoryItem): string {
  const [failureLine = ""] = extractFailureLines(getHistoryItemText(item), 1);
  const details = [getOutcome(item).status, truncateText(sanitizeLine(failureLine), MAX_FAILURE_LINE_LENGTH)]
    .filter((detail) => detail && detail !== "failed")
    .join(": ");
  return `failed ${label}${details && ` (${details})`}`;
}

function formatDescription(part: MessagePart, item: HistoryItem, cwd: string): string {
  const { call } = item;
  if (part.kind === "toolCall") return `${call?.name} text`;
  if (part.kind === "user") return "user's text";
  const label = truncateLabel(call ? formatCallLabel(call, cwd) : part.label);
  if (getOutcome(item).failed) return formatFailure(label, item);
  return call && isFileMutationTool(call.name) ? `${call.name} done` : label;
}

/** The text that replaces `part`, which belongs to `item`. */
export function formatStub(part: MessagePart, item: HistoryItem, cwd: string): string {
  const size = part.tokens < MIN_STATED_TOKENS ? "" : `, ${formatTokens(part.tokens)} tokens`;
  const description = descriptionsByPart.getOrInsertComputed(part, () => formatDescription(part, item, cwd));
  return `[pruned: ${description}${size}; ${formatRecallHint(item.id)}]`;
}
