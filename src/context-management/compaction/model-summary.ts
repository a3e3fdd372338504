import { estimateTokens } from "@mariozechner/pi-coding-agent";
import { sumBy } from "../../accounting/allocation.ts";
import type { AgentMessage, CompactionPreparation } from "../../host/types.ts";
import { getContentText, toContentBlocks } from "../../session/content-refs.ts";
import { getHistoryItemText, type HistoryItem, type SessionHistory } from "../../session/history.ts";
import { getOutcome } from "../../session/outcome.ts";
import { truncateMiddle } from "./summary/excerpt.ts";
import type { SummaryInput } from "./summary/input.ts";

/** pi's summarizer receives only the first 2,000 characters of each result. Shorter limits apply until the input fits. */
const RESULT_LENGTH_LIMITS = [1850, 600, 200, 40];
const MIN_ARGUMENT_LENGTH = 200;
/** pi estimates four characters per token, which is too low for code and CJK text. */
const MAX_INPUT_RATIO = 0.5;

function truncateStrings(value: unknown, maxLength: number, id: string): unknown {
  if (typeof value === "string") return truncateMiddle(value, maxLength, id);
  if (Array.isArray(value)) return value.map((element) => truncateStrings(element, maxLength, id));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, truncateStrings(member, maxLength, id)]),
  );
}

/** A message of pi's preparation, and the history items of its original. */
interface PreparedMessage {
  message: AgentMessage;
  items: HistoryItem[];
}

/** Matched by key, because the preparation can hold copies. Another extension may have redacted these. */
function findOriginals(messages: readonly AgentMessage[], { items }: SessionHistory): PreparedMessage[] {
  const getKey = (message: AgentMessage): string =>
    `${message.role} ${message.timestamp} ${message.role === "toolResult" ? message.toolCallId : ""}`;
  const itemsByMessage = Map.groupBy(items, ({ message }) => message);
  const originalsByKey = Map.groupBy(itemsByMessage, ([message]) => getKey(message));
  return messages.map((message) => ({ message, items: originalsByKey.get(getKey(message))?.shift()?.[1] ?? [] }));
}

function abbreviateMessage(
  { message, items }: PreparedMessage,
  maxLength: number,
  getStub: SummaryInput["getStub"],
): AgentMessage {
  const [item] = items;
  if (!item) return message;
  const formatOutput = (text: string): string =>
    truncateMiddle(getStub(item) ? getHistoryItemText(item) : text, maxLength, item.id);
  if (message.role === "bashExecution") return { ...message, output: formatOutput(message.output) };
  if (message.role === "toolResult") {
    const text = `(${getOutcome(item).status}; id ${item.id})\n${formatOutput(getContentText(toContentBlocks(message.content)))}`;
    return { ...message, content: [{ type: "text", text }] };
  }
  if (message.role !== "assistant") return message;
  const maxArgumentLength = maxLength === RESULT_LENGTH_LIMITS[0] ? Infinity : maxLength + MIN_ARGUMENT_LENGTH;
  const content = toContentBlocks(message.content).map((block, index) => {
    const callItem = items.find(({ blockIndex }) => blockIndex === index);
    if (block.type !== "toolCall" || !callItem) return block;
    const args = getStub(callItem) ? callItem.call?.arguments : block.arguments;
    return { ...block, arguments: truncateStrings(args, maxArgumentLength, callItem.id) as typeof block.arguments };
  });
  return { ...message, content };
}

/**
 * The input for pi's summarizer: the originals of pruned content, and each result with its outcome, id and last lines.
 * A split turn is merged with the rest, because pi's separate summary of it omits the previous summary or the
 * user's instructions.
 */
export function prepareModelSummary(
  preparation: CompactionPreparation,
  { history, getStub }: SummaryInput,
  contextWindow: number,
): CompactionPreparation {
  const messages = findOriginals([...preparation.messagesToSummarize, ...preparation.turnPrefixMessages], history);
  const maxTokens = contextWindow * MAX_INPUT_RATIO - (preparation.previousSummary?.length ?? 0) / 4;
  let messagesToSummarize: AgentMessage[] = [];
  for (const maxLength of RESULT_LENGTH_LIMITS) {
    messagesToSummarize = messages.map((message) => abbreviateMessage(message, maxLength, getStub));
    if (sumBy(messagesToSummarize, estimateTokens) <= maxTokens) break;
  }
  return { ...preparation, messagesToSummarize, turnPrefixMessages: [], isSplitTurn: false };
}
