import { convertToLlm } from "@mariozechner/pi-coding-agent";
import type { AgentMessage, AssistantMessage, ContentBlocks, ToolCall } from "../host/types.ts";
import {
  type ContentRef,
  createStubArguments,
  getContentRefs,
  getContentText,
  toContentBlocks,
  WHOLE_MESSAGE_INDEX,
} from "../session/content-refs.ts";
import { isAbortedOrFailed } from "../session/history.ts";
import { formatArguments, formatCallLabel } from "../session/tool-calls.ts";
import { createExcerpt } from "../utils/format.ts";
import { measureArguments, measureContent, measureText, type TokenEstimate } from "./estimate.ts";
import type { FeatureCounts } from "./text-features.ts";

export type PartKind =
  "user" | "image" | "assistant" | "thinking" | "toolCall" | "toolResult" | "shell" | "summary" | "custom";

export interface TokenCount {
  tokens: number;
  /** Whether `tokens` comes from the provider's usage, rather than from an estimate. */
  measured: boolean;
}

/** The smallest unit of the conversation that has its own token count. */
export interface MessagePart extends TokenCount {
  kind: PartKind;
  /** For display. Similar parts share a label, so that they can be grouped. */
  label: string;
  message: AgentMessage;
  /** The index of its content block, or `WHOLE_MESSAGE_INDEX`. */
  index: number;
  /** Set if the part can be pruned. */
  key?: string;
  /** The call of a `toolCall` or `toolResult` part. */
  call?: ToolCall;
  size: TokenEstimate;
  /** Whether `size` predicts the token count poorly, as for an image or summarized thinking. */
  isOpaque: boolean;
  /** Whether the provider's usage gives at least the sum of a group that contains the part. */
  isGroupMeasured: boolean;
  /** Set while the part is pruned. `original` is its count before that. */
  pruned?: { stub: string; original: TokenCount };
}

type PartInit = Pick<MessagePart, "kind" | "label" | "index" | "size" | "call">;

/** The content that pi sends for a message that is neither a user nor an assistant message. Empty for `!!`. */
const getLlmContent = (message: AgentMessage): ContentBlocks =>
  message.role === "toolResult"
    ? toContentBlocks(message.content)
    : toContentBlocks(convertToLlm([message])[0]?.content as ContentBlocks);

const getBlockText = (block: { text?: string; thinking?: string }): string => block.text ?? block.thinking ?? "";

function getMarkup(message: AgentMessage, blockIndex: number): FeatureCounts {
  if (message.role === "toolResult") return { result: 1, error: message.isError ? 1 : 0 };
  return { message: message.role === "user" && blockIndex > 0 ? 0 : 1 };
}

function describeUserBlock(block: ContentBlocks[number]): Pick<PartInit, "kind" | "label"> {
  if (block.type === "image") return { kind: "image", label: `image (${createExcerpt(block.mimeType)})` };
  const skillName = /^<skill name="([^"]+)"/.exec(block.text)?.[1];
  return { kind: "user", label: skillName ? `skill ${createExcerpt(skillName)}` : `you: ${createExcerpt(block.text)}` };
}

function describeAssistantBlock(block: AssistantMessage["content"][number], index: number, cwd: string): PartInit {
  if (block.type === "toolCall") {
    const size = measureArguments(block.arguments ?? {});
    return { kind: "toolCall", label: formatCallLabel(block, cwd), index, call: block, size };
  }
  const size = measureText(getBlockText(block), { message: 1 });
  return block.type === "thinking"
    ? { kind: "thinking", label: "thinking", index, size }
    : { kind: "assistant", label: "assistant replies", index, size };
}

function describeParts(message: AgentMessage, calls: ReadonlyMap<string, ToolCall>, cwd: string): PartInit[] {
  const describeMessage = (kind: PartKind, label: string, call?: ToolCall): PartInit[] => {
    const size = measureContent(getLlmContent(message), getMarkup(message, WHOLE_MESSAGE_INDEX));
    return [{ kind, label, index: WHOLE_MESSAGE_INDEX, size, call }];
  };
  switch (message.role) {
    case "user":
      return toContentBlocks(message.content).map((block, index) => ({
        ...describeUserBlock(block),
        index,
        size: measureContent([block], getMarkup(message, index)),
      }));
    case "assistant":
      return isAbortedOrFailed(message)
        ? []
        : toContentBlocks(message.content).map((block, index) => describeAssistantBlock(block, index, cwd));
    case "toolResult": {
      const call = calls.get(message.toolCallId);
      return describeMessage(
        "toolResult",
        call ? formatCallLabel(call, cwd) : createExcerpt(`${message.toolName}`),
        call,
      );
    }
    case "bashExecution":
      return message.excludeFromContext ? [] : describeMessage("shell", `!${createExcerpt(message.command)}`);
    case "compactionSummary":
      return describeMessage("summary", "compaction summary");
    case "branchSummary":
      return describeMessage("summary", "branch summary");
    case "custom":
      return describeMessage("custom", `extension message ${createExcerpt(message.customType)}`);
    default:
      return [];
  }
}

const createPart = (
  { kind, label, index, size, call }: PartInit,
  message: AgentMessage,
  key?: string,
): MessagePart => ({
  kind,
  label,
  index,
  size,
  call,
  isOpaque: kind === "thinking" || size.imageTokens > 0,
  message,
  key,
  tokens: 0,
  measured: false,
  isGroupMeasured: false,
  pruned: undefined,
});

/** The parts of `message`, with 0 tokens. `calls` maps the call id of a tool result to its call. */
export function splitMessage(
  message: AgentMessage,
  calls: ReadonlyMap<string, ToolCall>,
  cwd: string,
  refs: readonly ContentRef[] = getContentRefs(message),
): MessagePart[] {
  return describeParts(message, calls, cwd).map((init) =>
    createPart(init, message, refs.find(({ index }) => index === init.index)?.key),
  );
}

/** Reasoning that the provider counts but does not return. */
export const createHiddenReasoningPart = (message: AssistantMessage): MessagePart =>
  createPart({ kind: "thinking", label: "thinking", index: WHOLE_MESSAGE_INDEX, size: measureText("") }, message);

/** The size of `part` if `text` replaces its content. */
export const measureReplacement = ({ message, index }: MessagePart, text: string): TokenEstimate =>
  measureText(text, getMarkup(message, index));

export const measureStubbedPart = (part: MessagePart, stub: string): TokenEstimate =>
  part.kind === "toolCall" && part.call
    ? measureArguments(createStubArguments(part.call, stub))
    : measureReplacement(part, stub);

/** The part's unpruned content as text. */
export function getPartText({ message, index, kind, call }: MessagePart): string {
  if (kind === "toolCall") return formatArguments(call?.arguments ?? {});
  if (message.role === "user") return getContentText(toContentBlocks(message.content).slice(index, index + 1));
  if (message.role !== "assistant") return getContentText(getLlmContent(message));
  const block = toContentBlocks(message.content)[index];
  return block && block.type !== "toolCall" ? getBlockText(block) : "[reasoning that the provider does not show]";
}
