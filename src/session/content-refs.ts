import type { AgentMessage, ContentBlocks, ToolCall, ToolResultMessage } from "../host/types.ts";
import { formatArguments, isFileMutationTool } from "./tool-calls.ts";

/** A part of a message that can be pruned by itself. */
export interface ContentRef {
  /** Identifies the part in the copies that pi makes for a request, which have no entry ids. Keys are stored. */
  key: string;
  /** The index of a content block, or `WHOLE_MESSAGE_INDEX`. */
  index: number;
}

export const WHOLE_MESSAGE_INDEX = -1;

const KEY_PREFIX_BY_ROLE: Readonly<Record<string, string>> = {
  toolResult: "result",
  bashExecution: "shell",
  assistant: "call",
};

/** The prefix that all content keys of `message` share. */
export const getMessageKey = ({ role, timestamp }: AgentMessage): string =>
  `${KEY_PREFIX_BY_ROLE[role] ?? role}:${timestamp}`;

export const toMessageKey = (contentKey: string): string => contentKey.split(":", 2).join(":");

/** Some providers give parallel calls equal or empty ids, so each repetition of `id` gets its number as a suffix. */
const formatOccurrence = (id: string, earlierCount: number): string =>
  earlierCount > 0 ? `${id}#${earlierCount + 1}` : id;

function countEarlierResults(
  result: ToolResultMessage,
  history: readonly { message: AgentMessage }[],
  endIndex: number,
): number {
  let count = 0;
  for (let index = endIndex - 1; index >= 0; index--) {
    const message = history[index]?.message;
    if (message?.role !== "toolResult") break;
    if (message.timestamp === result.timestamp && message.toolCallId === result.toolCallId) count++;
  }
  return count;
}

/**
 * The first `endIndex` elements of `history` are the messages before `message`. They distinguish parallel results
 * that have the same call id and timestamp.
 */
export function getContentRefs(
  message: AgentMessage,
  history: readonly { message: AgentMessage }[] = [],
  endIndex: number = history.length,
): ContentRef[] {
  const createRef = (id: string, index: number = WHOLE_MESSAGE_INDEX): ContentRef => ({
    key: `${getMessageKey(message)}:${id}`,
    index,
  });
  switch (message.role) {
    case "toolResult":
      return [createRef(formatOccurrence(message.toolCallId, countEarlierResults(message, history, endIndex)))];
    case "bashExecution":
      return [createRef(`${message.output?.length}`)];
    case "user":
      return toContentBlocks(message.content).flatMap((block, index) => {
        const data = block.type === "text" ? block.text : block.data;
        return data === undefined ? [] : createRef(`${index}:${data.length}`, index);
      });
    case "assistant": {
      // Runs for every response of every request, where `flatMap` takes several times as long.
      const [refs, callIds]: [ContentRef[], string[]] = [[], []];
      for (const [index, block] of toContentBlocks(message.content).entries()) {
        if (block.type !== "toolCall" || !isFileMutationTool(block.name)) continue;
        refs.push(createRef(formatOccurrence(block.id, callIds.filter((id) => id === block.id).length), index));
        callIds.push(block.id);
      }
      return refs;
    }
    default:
      return [];
  }
}

/** pi does not validate session files, so content can be missing. */
export const toContentBlocks = <Block>(
  content: string | Block[] | undefined,
): (Block | { type: "text"; text: string })[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);

export const getContentText = (content: ContentBlocks): string =>
  content.map((block) => (block.type === "text" ? block.text : `[image: ${block.mimeType}]`)).join("\n");

/** Replaces the `oldText` of a pruned edit. The stub in `newText` has the recall id of both. */
export const PRUNED_OLD_TEXT = "[pruned]";

/** Preserves the path and the schema: pi's edit tool accepts either one replacement or an `edits` list. */
export function createStubArguments({ name, arguments: args }: ToolCall, stub: string): ToolCall["arguments"] {
  if (name === "write") return { ...args, content: stub };
  const stubArguments = { ...args };
  if ("edits" in stubArguments) stubArguments.edits = [{ oldText: PRUNED_OLD_TEXT, newText: stub }];
  if ("newText" in stubArguments) [stubArguments.oldText, stubArguments.newText] = [PRUNED_OLD_TEXT, stub];
  return stubArguments;
}

const isReplacement = (edit: unknown): edit is { oldText: string; newText: string } =>
  typeof Object(edit).oldText === "string" && typeof Object(edit).newText === "string";

/** The content of a `write` call, or the replacements of an `edit` call. Invalid arguments are listed as they are. */
export function formatMutationBody({ name, arguments: args }: ToolCall): string {
  if (name === "write" && typeof args?.content === "string") return args.content;
  const edits: unknown[] = [args?.edits ?? args].flat();
  return edits.length > 0 && edits.every(isReplacement)
    ? edits.map(({ oldText, newText }) => `--- oldText\n${oldText}\n+++ newText\n${newText}`).join("\n")
    : formatArguments(args);
}
