import { getContentRefs } from "../session/content-refs.ts";
import { findUnresolvedFailures } from "../session/failures.ts";
import { getItemCommand } from "../session/file-changes.ts";
import type { HistoryItem, SessionHistory } from "../session/history.ts";
import { getOutcome } from "../session/outcome.ts";
import { getCallIdentity, getCallPath } from "../session/tool-calls.ts";

/** Why neither pruning nor compaction removes an item by itself. */
export type ProtectionReason = "pinned" | "userAnswer" | "instructions" | "state" | "failure";

export interface ProtectionInput {
  /** Content keys, as in `PruneState.pins`. */
  pins: ReadonlySet<string>;
  /** Whether `path`, as typed in a `read` call, belongs to a skill. */
  isSkillPath(path: string): boolean;
}

const INSTRUCTION_FILE_PATTERN =
  /(?:^|[\\/\s"'])(?:(?:AGENTS|CLAUDE|GEMINI|SYSTEM|APPEND_SYSTEM|SKILL|copilot-instructions)(?:\.\w+)?\.md|\.cursorrules)\b/i;
const FILE_VIEWER_PATTERN = /(?:^|[;&|]\s*)(?:cat|bat|head|tail|sed -n|nl|less|type|Get-Content)\s[^;&|>]*/g;
/** The results of these tools are the user's own words. */
const USER_INPUT_TOOL_PATTERN = /(?:^|[_-])ask(?:$|[_-])|^askUser|question/i;
const STATE_TOOL_PATTERN =
  /to-?_?do|memor(?:y|ies)|remember|scratchpad|checklist|(?:^|[_-])(?:plans?|notes?|goals?|tasks|task_?(?:list|create|update))(?:$|[_-])/i;

function isInstructionRead(result: HistoryItem, { isSkillPath }: ProtectionInput): boolean {
  const path = result.call?.name === "read" ? getCallPath(result.call) : undefined;
  if (path !== undefined) return INSTRUCTION_FILE_PATTERN.test(path) || isSkillPath(path);
  const command = getItemCommand(result) ?? "";
  return (
    INSTRUCTION_FILE_PATTERN.test(command) &&
    (command.match(FILE_VIEWER_PATTERN) ?? []).some((viewerCommand) => INSTRUCTION_FILE_PATTERN.test(viewerCommand))
  );
}

/** The keys under which `PruneState` stores the stubs and pins of `item`. */
export const getItemContentKeys = (item: HistoryItem, items: readonly HistoryItem[]): string[] =>
  item.kind === "assistant"
    ? []
    : getContentRefs(item.message, items, item.index)
        .filter(({ index }) => item.kind !== "toolCall" || index === item.blockIndex)
        .map(({ key }) => key);

/** The protection rules that pruning and compaction share. Each of them adds its own rule for recent messages. */
export function findProtectedItems(
  { items, cwd }: SessionHistory,
  input: ProtectionInput,
): Map<HistoryItem, ProtectionReason> {
  const reasons = new Map<HistoryItem, ProtectionReason>();
  const latestByKey = new Map<string, [HistoryItem, ProtectionReason]>();
  for (const item of items) {
    if (input.pins.size > 0 && getItemContentKeys(item, items).some((key) => input.pins.has(key)))
      reasons.set(item, "pinned");
    if (item.kind !== "toolResult" && item.kind !== "shell") continue;
    const toolName = item.message.role === "toolResult" ? item.message.toolName : "";
    if (USER_INPUT_TOOL_PATTERN.test(toolName)) reasons.getOrInsert(item, "userAnswer");
    else if (STATE_TOOL_PATTERN.test(toolName) && !getOutcome(item).failed) latestByKey.set(toolName, [item, "state"]);
    else if (isInstructionRead(item, input) && !getOutcome(item).failed)
      latestByKey.set(item.call ? getCallIdentity(item.call, cwd) : item.id, [item, "instructions"]);
  }
  for (const [item, reason] of latestByKey.values()) reasons.getOrInsert(item, reason);

  // The latest failed command is kept separately, so that a mistyped path does not displace a failing test.
  const failures = findUnresolvedFailures(items, cwd);
  for (const failure of [failures[0], failures.find((item) => getItemCommand(item) !== undefined)])
    if (failure) reasons.getOrInsert(failure, "failure");
  return reasons;
}
