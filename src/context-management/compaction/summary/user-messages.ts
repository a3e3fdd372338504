import { sumBy } from "../../../accounting/allocation.ts";
import { getHistoryItemText, type HistoryItem } from "../../../session/history.ts";
import { createExcerpt, formatPlural, truncateText } from "../../../utils/format.ts";
import { fitText, takeWithinBudget } from "./excerpt.ts";
import type { SummaryInput } from "./input.ts";

const HEADING =
  "# User messages\nVerbatim, oldest first. Their instructions still apply unless a later message changes them.";
/** A longer message is a paste. */
const MAX_MESSAGE_TOKENS = 4000;
/** The first and the last message stay verbatim up to this size and ratio, because they can be long specifications. */
const MAX_TASK_TOKENS = 8000;
const TASK_RATIO = 0.8;
/** Long messages shrink to this size before any message is only listed. */
const MIN_EXCERPT_TOKENS = 200;
const LISTED_LENGTH = 70;
const LIST_RATIO = 0.25;
const LABEL_TOKENS = 6;

interface UserMessage {
  item: HistoryItem;
  label: string;
  text: string;
  tokens: number;
}

type UserMessagesInput = Pick<SummaryInput, "history" | "tailIndex" | "protectedItems" | "getStub" | "countTokens">;

function collectMessages({
  history,
  tailIndex,
  protectedItems,
  getStub,
  countTokens,
}: UserMessagesInput): UserMessage[] {
  let promptNumber = 0;
  return history.items.slice(0, tailIndex).flatMap((item) => {
    if (item.kind !== "user" && protectedItems.get(item) !== "userAnswer") return [];
    const text = (getStub(item) ?? getHistoryItemText(item))
      .trim()
      .replace(/^\[image: [^\n]*(?=\]$)/gm, `$&; id ${item.id}`);
    const question = item.counterpart && createExcerpt(getHistoryItemText(item.counterpart));
    const label = item.kind === "user" ? `[${++promptNumber}]` : `[answer to: ${question}]`;
    return [{ item, label, text, tokens: countTokens(text) }];
  });
}

/** The largest token limit per message at which all `messages` fit in `maxTokens`, down to `MIN_EXCERPT_TOKENS`. */
function findMessageLimit(messages: readonly UserMessage[], maxTokens: number): number {
  const getTotal = (limit: number): number => sumBy(messages, ({ tokens }) => Math.min(tokens, limit) + LABEL_TOKENS);
  let limit = MAX_MESSAGE_TOKENS;
  while (limit > MIN_EXCERPT_TOKENS && getTotal(limit) > maxTokens) limit = Math.floor(limit * 0.9);
  return limit;
}

const formatListedMessage = ({ item, label, text }: UserMessage): string =>
  text.length <= LISTED_LENGTH
    ? `${label} ${text}`
    : `${label} ${truncateText(createExcerpt(text), LISTED_LENGTH)} (id ${item.id})`;

/** Every user message. Where they outgrow `maxTokens`, the first and the newest stay and the others are listed. */
export function formatUserMessages(input: UserMessagesInput, maxTokens: number): string {
  const { countTokens } = input;
  const messages = collectMessages(input);
  const [first, last] = [messages[0], messages.at(-1)];
  if (!first || !last) return "";
  const lines = new Map<UserMessage, string>();
  let remainingTokens = maxTokens - countTokens(HEADING);
  const addMessage = (message: UserMessage, limit: number): void => {
    const line = `${message.label} ${fitText(message.text, limit, message.item.id, countTokens)}`;
    lines.set(message, line);
    remainingTokens -= countTokens(line) + 2;
  };

  // The first message usually states the task and the last one the current request, so they have priority.
  const sharedLimit = findMessageLimit(messages, remainingTokens);
  const priorityLimit = Math.min(
    remainingTokens * (first === last ? 0.9 : 0.45),
    Math.max(sharedLimit, Math.min(MAX_MESSAGE_TOKENS, remainingTokens / 4)),
  );
  for (const message of new Set([first, last])) {
    const isVerbatim = message.tokens <= Math.min(MAX_TASK_TOKENS, remainingTokens * TASK_RATIO);
    addMessage(message, isVerbatim ? message.tokens : Math.min(priorityLimit, remainingTokens * 0.9));
  }

  const others = messages.slice(1, -1).reverse();
  const limit = findMessageLimit(others, remainingTokens);
  const getTokens = ({ tokens }: UserMessage): number => Math.min(tokens, limit) + LABEL_TOKENS;
  const listTokens = sumBy(others, getTokens) > remainingTokens ? remainingTokens * LIST_RATIO : 0;
  // Where space is short, a repeated message such as "continue" is kept once.
  const seenTexts = new Set<string>();
  const candidates = listTokens > 0 ? others.filter(({ text }) => seenTexts.size < seenTexts.add(text).size) : others;
  for (const message of takeWithinBudget(candidates, remainingTokens - listTokens + LABEL_TOKENS * 3, getTokens))
    addMessage(message, limit);
  const unlisted = candidates.filter((message) => !lines.has(message));
  for (const message of takeWithinBudget(
    unlisted,
    remainingTokens - 30,
    (message) => countTokens(formatListedMessage(message)) + 2,
  ))
    lines.set(message, formatListedMessage(message));

  const omittedCount = unlisted.filter((message) => !lines.has(message)).length;
  return [
    HEADING,
    ...messages.flatMap((message) => lines.get(message) ?? []),
    ...(omittedCount > 0 ? [`(${formatPlural(omittedCount, "more message")} did not fit; a search finds them.)`] : []),
  ].join("\n\n");
}
