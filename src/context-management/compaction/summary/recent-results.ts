import { getHistoryItemText, type HistoryItem } from "../../../session/history.ts";
import { getOutcome } from "../../../session/outcome.ts";
import { isFileMutationTool } from "../../../session/tool-calls.ts";
import { parseFileViews } from "../files/file-views.ts";
import { KEPT_REQUEST_COUNT } from "../policy.ts";
import { describeOperation } from "./activity.ts";
import { fitText, formatCodeBlock, takeWithinBudget } from "./excerpt.ts";
import type { SummaryInput } from "./input.ts";

const HEADING = "# Recent output\nAs it was then; files may have changed since.";
const MAX_RESULT_RATIO = 1 / 3;
const MIN_RESULT_TOKENS = 80;

/**
 * Where the tail is too short for the last `KEPT_REQUEST_COUNT` requests, the output of those that it lacks. The
 * working set covers file content, and the open state covers failures.
 */
export function formatRecentResults(input: SummaryInput, maxTokens: number): string {
  const { history, tailIndex, protectedItems, getStub, countTokens } = input;
  const isResult = (item: HistoryItem): boolean =>
    (item.kind === "toolResult" || item.kind === "shell") &&
    !isFileMutationTool(item.call?.name ?? "") &&
    !protectedItems.has(item) &&
    !getStub(item) &&
    !getOutcome(item).failed &&
    parseFileViews(item, history.cwd).length === 0;
  const maxResultTokens = Math.max(MIN_RESULT_TOKENS, maxTokens * MAX_RESULT_RATIO);
  const blocks = history.items
    .slice(0, tailIndex)
    .filter((item) => history.requestCount - item.requestNumber < KEPT_REQUEST_COUNT && isResult(item))
    .map((item) => {
      const excerpt = fitText(getHistoryItemText(item).trimEnd(), maxResultTokens, item.id, countTokens);
      return `${describeOperation(item, history.cwd)} (id ${item.id}):\n${formatCodeBlock(excerpt)}`;
    });
  const selected = takeWithinBudget(
    blocks.reverse(),
    maxTokens - countTokens(HEADING),
    (block) => countTokens(block) + 2,
  );
  return selected.length > 0 ? [HEADING, ...selected.reverse()].join("\n") : "";
}
