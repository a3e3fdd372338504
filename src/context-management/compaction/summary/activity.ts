import { getItemCommand, getItemShellEffects } from "../../../session/file-changes.ts";
import { getHistoryItemText, type HistoryItem } from "../../../session/history.ts";
import { RECALL_TOOL_NAME } from "../../../session/original-output.ts";
import { getOutcome } from "../../../session/outcome.ts";
import {
  formatCallLabel,
  formatPath,
  getCallIdentity,
  isFileMutationTool,
  resolveCallPath,
} from "../../../session/tool-calls.ts";
import { sanitizeLine, truncateText } from "../../../utils/format.ts";
import { MAX_REPLAYED_AGE } from "../files/known-files.ts";
import { fitText, takeWithinBudget } from "./excerpt.ts";
import type { SummaryInput } from "./input.ts";

const HEADING = "# What you did\nA selection, oldest first. Older work is shorter.";
const MAX_COMMAND_LENGTH = 160;
/** An event's priority halves after this many requests. */
const HALF_PRIORITY_AGE = 15;
/** Events beyond this rank cannot fit in any summary, so they are not formatted. */
const MAX_CANDIDATE_COUNT = 600;
const PLAN_STEP_PATTERN = /^\s*(?:\d+[.)]|[-*] \[[ x]\])\s/gm;

const WEIGHTS = {
  plan: 1000,
  summary: 100,
  conclusion: 4,
  change: 3,
  command: 1.5,
  tool: 1,
  remark: 0.7,
  lookup: 0.35,
} as const;

interface ActivityEvent {
  item: HistoryItem;
  type: keyof typeof WEIGHTS;
  /** The number of the user message that it follows. */
  promptNumber: number;
  /** Equal operations are reported once, at their latest occurrence. */
  repeatCount: number;
}

/** The command as one line, without a `cd` into the working directory. */
function formatCommand(commandLine: string, cwd: string): string {
  const command = commandLine.slice(0, 4 * MAX_COMMAND_LENGTH).replace(`cd ${cwd} && `, "");
  return `\`${truncateText(sanitizeLine(command), MAX_COMMAND_LENGTH)}\``;
}

/** Prose, so that nothing in the summary has the syntax of a tool call. */
export function describeOperation(result: HistoryItem, cwd: string): string {
  const command = getItemCommand(result);
  if (command !== undefined)
    return `${result.kind === "shell" ? "The user ran" : "Ran"} ${formatCommand(command, cwd)}`;
  const path = resolveCallPath(result.call, cwd);
  if (path && isFileMutationTool(result.call?.name ?? ""))
    return `${result.call?.name === "write" ? "Wrote" : "Edited"} ${formatPath(path, cwd)}`;
  return `Used ${result.call ? formatCallLabel(result.call, cwd).replace(" ", " on ") : "a tool"}`;
}

function classifyItem(item: HistoryItem, { history, protectedItems }: SummaryInput): ActivityEvent["type"] | undefined {
  if (item.kind === "assistant") return history.isFinalAnswer(item) ? "conclusion" : "remark";
  if (item.kind === "custom") return "remark";
  if (item.message.role === "branchSummary") return "summary";
  if ((item.kind !== "toolResult" && item.kind !== "shell") || item.call?.name === RECALL_TOOL_NAME) return undefined;
  if (protectedItems.has(item)) return undefined;
  if (isFileMutationTool(item.call?.name ?? "")) return getOutcome(item).failed ? undefined : "change";
  const effects = getItemShellEffects(item, history.cwd);
  if (effects)
    return effects.runsUnknownProgram || effects.rewritesUnnamedFiles || effects.writtenPaths.length > 0
      ? "command"
      : "lookup";
  if (item.call?.name === "read") return /^\w+:\/\//.test(`${item.call.arguments?.path}`) ? "tool" : undefined;
  return /^(?:grep|find|ls)$/.test(item.call?.name ?? "") ? "lookup" : "tool";
}

function collectEvents(input: SummaryInput): ActivityEvent[] {
  const { items, cwd, requestCount } = input.history;
  const events = new Map<string, ActivityEvent>();
  let promptNumber = 0;
  for (const item of items.slice(0, input.tailIndex)) {
    if (item.kind === "user") promptNumber++;
    const isTooOld = requestCount - item.requestNumber > MAX_REPLAYED_AGE && item.kind !== "summary";
    const type = isTooOld ? undefined : classifyItem(item, input);
    if (!type) continue;
    const identity = type === "change" ? resolveCallPath(item.call, cwd) : item.call && getCallIdentity(item.call, cwd);
    const key = identity ? `${promptNumber} ${identity}` : item.id;
    events.set(key, { item, type, promptNumber, repeatCount: (events.get(key)?.repeatCount ?? 0) + 1 });
  }
  const orderedEvents = [...events.values()].sort((a, b) => a.item.index - b.item.index);
  const latestPlan = orderedEvents.findLast(
    ({ item }) => item.kind === "assistant" && (getHistoryItemText(item).match(PLAN_STEP_PATTERN)?.length ?? 0) >= 3,
  );
  if (latestPlan) latestPlan.type = "plan";
  return orderedEvents;
}

function formatEvent({ item, type, repeatCount }: ActivityEvent, maxTextTokens: number, input: SummaryInput): string {
  if (item.kind === "toolResult" || item.kind === "shell") {
    const status = type === "change" ? "" : `: ${getOutcome(item).status}`;
    const repeats = repeatCount > 1 ? `, last of ${repeatCount} times` : "";
    const id = type === "change" ? item.counterpart?.id : item.id;
    return `- ${describeOperation(item, input.history.cwd)}${status} (id ${id}${repeats})`;
  }
  const source = { assistant: "You wrote", custom: "An extension added", summary: "Summary of an abandoned branch" };
  const text = getHistoryItemText(item)
    .trim()
    .replace(/\n\s*\n/g, "\n");
  const excerpt = fitText(text, maxTextTokens, item.id, input.countTokens).replaceAll("\n", "\n  ");
  return `- ${source[item.kind as keyof typeof source]}: ${excerpt}`;
}

/** Conclusions, the latest plan, changes and commands, ranked by type and age. */
export function formatActivity(input: SummaryInput, maxTokens: number): string {
  const { history, tailIndex, countTokens } = input;
  const latestRequest = history.items[tailIndex - 1]?.requestNumber ?? 0;
  const getRecency = ({ item }: ActivityEvent): number =>
    1 / (1 + (latestRequest - item.requestNumber) / HALF_PRIORITY_AGE);
  const getPriority = (event: ActivityEvent): number => WEIGHTS[event.type] * getRecency(event);
  const lines = new Map<ActivityEvent, string>();
  const getLine = (event: ActivityEvent): string =>
    lines.getOrInsertComputed(event, () => {
      const ratio = event.type === "plan" || event.type === "summary" ? 0.25 : 0.2 * getRecency(event);
      return formatEvent(event, Math.max(60, Math.min(1000, maxTokens * ratio)), input);
    });

  const candidates = collectEvents(input)
    .sort((a, b) => getPriority(b) - getPriority(a))
    .slice(0, MAX_CANDIDATE_COUNT);
  // The 4 extra tokens pay for the subheadings.
  const events = takeWithinBudget(
    candidates,
    maxTokens - countTokens(HEADING),
    (event) => countTokens(getLine(event)) + 4,
  );
  const groups = Map.groupBy(
    events.sort((a, b) => a.item.index - b.item.index),
    ({ promptNumber }) => promptNumber,
  );
  const blocks = [...groups].map(
    ([promptNumber, group]) => `After [${promptNumber}]:\n${group.map(getLine).join("\n")}`,
  );
  return blocks.length > 0 ? [HEADING, ...blocks].join("\n") : "";
}
