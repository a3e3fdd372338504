import type { HistoryItem, SessionHistory } from "../session/history.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import { formatCallLabel, getCallPath, isFileMutationTool } from "../session/tool-calls.ts";
import { filterYielding } from "../utils/yielding.ts";
import { RECALLED_MESSAGE_TYPE } from "./protocol.ts";

/** Whether `item` is the result of a successful edit or write, whose content is in the call. */
export const isAcknowledgment = ({ message, call }: HistoryItem): boolean =>
  message.role === "toolResult" && !message.isError && isFileMutationTool(call?.name ?? "");

/** Whether `item` is a recall call, its result or a restored copy of another item. */
function isRecallItem({ call, message }: HistoryItem): boolean {
  if (message.role === "toolResult") return message.toolName === RECALL_TOOL_NAME;
  return message.role === "custom" ? message.customType === RECALLED_MESSAGE_TYPE : call?.name === RECALL_TOOL_NAME;
}

/** Whether `item` is a tool call whose arguments are all in its result's label. */
function isRepresentedByResult({ kind, call, counterpart }: HistoryItem, cwd: string): boolean {
  if (kind !== "toolCall" || !call || !counterpart || isFileMutationTool(call.name)) return false;
  const label = formatCallLabel(call, cwd);
  const isInLabel = (value: unknown): boolean =>
    typeof value === "string"
      ? label.includes(value) || (call.name === "read" && value === getCallPath(call))
      : typeof value !== "object" || value === null;
  return Object.values(call.arguments ?? {}).every(isInLabel);
}

export const isSearchable = (item: HistoryItem, cwd: string): boolean =>
  !isRecallItem(item) && !isRepresentedByResult(item, cwd);

/** A tool call is listed once: as the arguments of a successful edit or write, and otherwise as its result. */
const isListed = (item: HistoryItem): boolean =>
  item.kind === "toolCall" && item.counterpart ? isAcknowledgment(item.counterpart) : !isAcknowledgment(item);

/** One item for each message and tool call, newest first. */
export const getListedItems = ({ items }: SessionHistory): Promise<HistoryItem[]> =>
  filterYielding(items.toReversed(), (item) => isListed(item) && !isRecallItem(item));

/** The latest response's text and calls, and the results so far, while some of its calls are still running. */
export function getPendingItems({ items }: SessionHistory): HistoryItem[] {
  const entryIndex = items.findLast(({ kind }) => kind !== "toolResult")?.entryIndex ?? 0;
  const latestItems = items.slice(items.findLastIndex((item) => item.entryIndex < entryIndex) + 1);
  return latestItems.some(({ call, counterpart }) => call && !counterpart) ? latestItems : [];
}
