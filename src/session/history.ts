import { crc32 } from "node:zlib";
import type { AgentMessage, AssistantMessage, ContextEditEntry, HostEntry, ToolCall } from "../host/types.ts";
import { getCompactionDetails } from "./compaction-entry.ts";
import { formatMutationBody, getContentText, toContentBlocks, WHOLE_MESSAGE_INDEX } from "./content-refs.ts";
import { formatRecallId } from "./original-output.ts";
import { formatArguments, isFileMutationTool } from "./tool-calls.ts";

export type HistoryItemKind = "user" | "assistant" | "toolCall" | "toolResult" | "shell" | "custom" | "summary";

/** A message, or one tool call of an assistant message. */
export interface HistoryItem {
  /** The recall id. It derives from the entry id, so it is stable across resume, fork and compaction. */
  id: string;
  kind: HistoryItemKind;
  /** The index in `SessionHistory.items`. */
  index: number;
  /** The index of its entry on the branch. */
  entryIndex: number;
  message: AgentMessage;
  /** The content block of a tool call; otherwise `WHOLE_MESSAGE_INDEX`. */
  blockIndex: number;
  /** The number of assistant messages up to and including this item. */
  requestNumber: number;
  /** Set for a tool call and for its result. */
  call?: ToolCall;
  /** The result of a tool call, or the call of a result. */
  counterpart?: HistoryItem;
}

/** pi never sends these messages back to the model. */
export const isAbortedOrFailed = ({ stopReason }: AssistantMessage): boolean =>
  stopReason === "aborted" || stopReason === "error";

/** The message that pi builds from `entry`, if any. */
export function getEntryMessage(entry: HostEntry): AgentMessage | undefined {
  if (entry.type === "message") return entry.message;
  const timestamp = Date.parse(entry.timestamp);
  if (entry.type === "custom_message") return { ...entry, role: "custom", timestamp };
  if (entry.type === "branch_summary" && entry.summary) return { ...entry, role: "branchSummary", timestamp };
  if (entry.type === "compaction")
    return { role: "compactionSummary", summary: entry.summary, tokensBefore: entry.tokensBefore, timestamp };
  return undefined;
}

const KIND_BY_ROLE: Readonly<Record<string, HistoryItemKind>> = {
  user: "user",
  toolResult: "toolResult",
  bashExecution: "shell",
  custom: "custom",
  branchSummary: "summary",
  compactionSummary: "summary",
};

/**
 * Everything that the model has received or produced on one branch, across compactions. It omits thinking, `!!`
 * output, failed responses and extractive summaries, which only repeat other items.
 */
export class SessionHistory {
  readonly cwd: string;
  readonly items: HistoryItem[] = [];
  /** The number of entries applied. */
  entryCount = 0;
  requestCount = 0;
  /** The number of `context_edit` entries applied. Anything derived from earlier items is stale once it changes. */
  editCount = 0;
  private readonly itemsById = new Map<string, HistoryItem>();
  private readonly itemsByEntryId = new Map<string, HistoryItem[]>();
  private unansweredCalls: HistoryItem[] = [];

  constructor(cwd: string) {
    this.cwd = cwd;
  }

  getItem(id: string): HistoryItem | undefined {
    return this.itemsById.get(id);
  }

  getEntryItems(entryId: string): readonly HistoryItem[] {
    return this.itemsByEntryId.get(entryId) ?? [];
  }

  /** Whether `item` is the text of a response that calls no tool. */
  isFinalAnswer(item: HistoryItem): boolean {
    return item.kind === "assistant" && this.items[item.index + 1]?.kind !== "toolCall";
  }

  applyEntry(entry: HostEntry): void {
    this.entryCount++;
    const message =
      (getCompactionDetails(entry)?.method ?? "summary") === "summary" ? getEntryMessage(entry) : undefined;
    if (entry.type === "context_edit") this.applyContextEdit(entry);
    else if (message?.role === "assistant") this.addResponse(entry.id, message);
    else if (message) this.addMessage(entry.id, message);
  }

  private addMessage(entryId: string, message: AgentMessage): void {
    if (message.role === "bashExecution" && message.excludeFromContext) return;
    const kind = KIND_BY_ROLE[message.role];
    const item = kind && this.addItem(entryId, kind, message);
    if (!item || message.role !== "toolResult") return;
    // Some providers send empty or repeated call ids. pi stores results in the order of their calls.
    const callIndex = this.unansweredCalls.findIndex(({ call }) => call?.id === message.toolCallId);
    const [callItem] = callIndex < 0 ? [] : this.unansweredCalls.splice(callIndex, 1);
    if (!callItem) return;
    item.call = callItem.call;
    item.counterpart = callItem;
    callItem.counterpart = item;
  }

  private addResponse(entryId: string, message: AssistantMessage): void {
    if (isAbortedOrFailed(message)) return;
    this.requestCount++;
    this.unansweredCalls = [];
    const blocks = toContentBlocks(message.content);
    if (blocks.some((block) => block.type === "text" && /\S/.test(block.text)))
      this.addItem(entryId, "assistant", message);
    for (const [blockIndex, block] of blocks.entries())
      if (block.type === "toolCall")
        this.unansweredCalls.push(this.addItem(entryId, "toolCall", message, blockIndex, block));
  }

  private addItem(
    entryId: string,
    kind: HistoryItemKind,
    message: AgentMessage,
    blockIndex: number = WHOLE_MESSAGE_INDEX,
    call?: ToolCall,
  ): HistoryItem {
    // The later item of a collision is rehashed, so an id never changes as the branch grows.
    let id = formatRecallId(crc32(`${entryId}:${blockIndex}`));
    while (this.itemsById.has(id)) id = formatRecallId(crc32(id));
    const item: HistoryItem = {
      id,
      kind,
      index: this.items.length,
      entryIndex: this.entryCount - 1,
      message,
      blockIndex,
      requestNumber: this.requestCount,
      call,
      counterpart: undefined,
    };
    this.items.push(item);
    this.itemsById.set(id, item);
    this.itemsByEntryId.getOrInsert(entryId, []).push(item);
    return item;
  }

  /** Another extension may have redacted the message, so only its replacement is exposed. */
  private applyContextEdit({ targetId, replacement }: ContextEditEntry): void {
    if (this.getEntryItems(targetId).length > 0) this.editCount++;
    for (const item of this.getEntryItems(targetId)) {
      item.message = { ...item.message, content: replacement?.content ?? [] } as AgentMessage;
      const { call, message, counterpart } = item;
      if (!call || message.role !== "assistant") continue;
      const editedCalls = toContentBlocks(message.content).filter((block) => block.type === "toolCall");
      item.call = editedCalls.find(({ id }) => id === call.id) ?? { ...call, arguments: {} };
      if (counterpart) counterpart.call = item.call;
    }
  }
}

/** The item's text as stored in its entry: not pruned, but compressed if compression applied to it. */
export function getHistoryItemText({ message, kind, call }: HistoryItem): string {
  if (kind === "toolCall" && call)
    return isFileMutationTool(call.name) ? formatMutationBody(call) : formatArguments(call.arguments ?? {});
  switch (message.role) {
    case "assistant":
      return getContentText(toContentBlocks(message.content).filter((block) => block.type === "text"));
    case "bashExecution":
      return message.output ?? "";
    case "branchSummary":
    case "compactionSummary":
      return message.summary;
    default:
      return getContentText(toContentBlocks(message.content));
  }
}
