import { findUnresolvedFailures } from "../../../session/failures.ts";
import { findLaterChanges, getItemCommand } from "../../../session/file-changes.ts";
import { getHistoryItemText, type HistoryItem } from "../../../session/history.ts";
import { extractFailureLines, getOutcome } from "../../../session/outcome.ts";
import { formatCallLabel, resolveCallPath } from "../../../session/tool-calls.ts";
import { formatPlural } from "../../../utils/format.ts";
import type { ProtectionReason } from "../../protected-items.ts";
import { parseFileViews } from "../files/file-views.ts";
import { describeOperation } from "./activity.ts";
import { fitText, formatCodeBlock, takeWithinBudget } from "./excerpt.ts";
import type { SummaryInput } from "./input.ts";

const HEADING = "# Open state";
const TITLES: Readonly<Partial<Record<ProtectionReason, string>>> = {
  pinned: "Pinned by the user",
  state: "Latest state",
  instructions: "Instructions that still apply",
};
const MAX_FAILURE_COUNT = 5;
/** An older failure is reported only if it is the latest one. */
const MAX_FAILURE_AGE = 60;
const MIN_ITEM_TOKENS = 60;
const MAX_STATE_ITEM_COUNT = 100;

function formatFailures(
  { history, tailIndex, protectedItems, countTokens }: SummaryInput,
  maxTokens: number,
): string[] {
  const blocks = findUnresolvedFailures(history.items, history.cwd)
    .filter((item) => item.index < tailIndex)
    .filter((item) => {
      const isRecent = history.requestCount - item.requestNumber <= MAX_FAILURE_AGE;
      return protectedItems.get(item) === "failure" || (isRecent && item.call?.name !== "read");
    })
    .slice(0, MAX_FAILURE_COUNT)
    .map((item) => {
      const age = formatPlural(history.requestCount - item.requestNumber, "request");
      const title = `## Failed ${age} ago and not repeated since\n${describeOperation(item, history.cwd)}: ${getOutcome(item).status} (id ${item.id})`;
      const maxLineCount = protectedItems.get(item) === "failure" && getItemCommand(item) !== undefined ? 12 : 4;
      const keyLines = extractFailureLines(getHistoryItemText(item), maxLineCount).join("\n");
      return `${title}\n${formatCodeBlock(fitText(keyLines, maxTokens - countTokens(title) - 10, item.id, countTokens))}`;
    });
  return takeWithinBudget(blocks, maxTokens, countTokens);
}

interface StateItem {
  title: string;
  item: HistoryItem;
  text: string;
}

function createStateItem(item: HistoryItem, reason: ProtectionReason, input: SummaryInput): StateItem {
  const { history, knownFiles } = input;
  const title = `## ${TITLES[reason]}: ${item.call ? formatCallLabel(item.call, history.cwd).replace(" ", ", ") : "command output"} (id ${item.id})`;
  const text = getHistoryItemText(item).trim();
  const path =
    item.kind === "toolCall" ? resolveCallPath(item.call, history.cwd) : parseFileViews(item, history.cwd)[0]?.path;
  const change = path === undefined ? undefined : findLaterChanges(history, item, path).at(-1);
  if (path === undefined || !change) {
    // Many to-do tools only acknowledge the list that the call contains.
    const argumentText = reason === "state" && item.counterpart ? getHistoryItemText(item.counterpart) : "";
    return { title, item, text: argumentText.length > text.length ? `${argumentText}\n${text}` : text };
  }
  const file = knownFiles.files.get(path);
  const currentLines = file?.isComplete && !file.doubt ? file.fragments[0]?.lines : undefined;
  if (currentLines)
    return {
      title: `${title}, with later edits applied`,
      item,
      text: currentLines.map((line) => line.text).join("\n"),
    };
  const warning =
    change.certainty === "changed"
      ? "Outdated: the file was changed"
      : "Possibly outdated: the file may have been changed";
  return { title: `${title}\n${warning} afterwards (id ${change.item.id}).`, item, text };
}

/** Pinned items, the state of to-do and memory tools, instruction files, and unresolved failures. */
export function formatOpenState(input: SummaryInput, maxTokens: number, maxInstructionTokens = Infinity): string {
  const { protectedItems, tailIndex, systemPrompt, countTokens } = input;
  const failureBlocks = formatFailures(input, Math.min(maxTokens / 2, 1200));
  let remainingTokens = maxTokens - countTokens([HEADING, ...failureBlocks].join("\n\n"));
  const candidates = [...protectedItems]
    .filter(([item, reason]) => item.index < tailIndex && item.kind !== "user" && reason in TITLES)
    .sort(([a], [b]) => b.index - a.index)
    .slice(0, MAX_STATE_ITEM_COUNT)
    .map(([item, reason]) => createStateItem(item, reason, input))
    .filter(({ item, text }) => protectedItems.get(item) !== "instructions" || !systemPrompt.includes(text));
  const getMinTokens = ({ title, text }: StateItem): number =>
    countTokens(title) + Math.min(countTokens(text), MIN_ITEM_TOKENS) + 10;
  const stateItems = takeWithinBudget(candidates, remainingTokens, getMinTokens).sort(
    (a, b) => a.text.length - b.text.length,
  );
  // Shortest first, so that each item gets an equal share of what the shorter ones leave.
  const stateBlocks = stateItems.map(({ title, item, text }, index) => {
    const maxTextTokens = Math.min(
      remainingTokens / (stateItems.length - index) - countTokens(title) - 8,
      protectedItems.get(item) === "instructions" ? maxInstructionTokens : Infinity,
    );
    const block = `${title}\n${formatCodeBlock(fitText(text, maxTextTokens, item.id, countTokens))}`;
    remainingTokens -= countTokens(block) + 2;
    return block;
  });
  const blocks = [...stateBlocks, ...failureBlocks];
  return blocks.length > 0 ? [HEADING, ...blocks].join("\n\n") : "";
}
