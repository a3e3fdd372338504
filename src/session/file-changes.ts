import type { HistoryItem, SessionHistory } from "./history.ts";
import { getOutcome } from "./outcome.ts";
import { analyzeShellEffects, type ChangeCertainty, getChangeCertainty, type ShellEffects } from "./shell-effects.ts";
import { getCallCommand, isFileMutationTool, resolveCallPath } from "./tool-calls.ts";

const effectsByItem = new WeakMap<HistoryItem, ShellEffects>();

/** The command line that produced a shell tool result or a `!` output. */
export const getItemCommand = ({ message, call }: HistoryItem): string | undefined =>
  message.role === "bashExecution" ? message.command : getCallCommand(call);

/** Undefined unless `item` has a command line. */
export function getItemShellEffects(item: HistoryItem, cwd: string): ShellEffects | undefined {
  const command = getItemCommand(item);
  if (command === undefined) return undefined;
  return effectsByItem.getOrInsertComputed(item, () => analyzeShellEffects(command, cwd));
}

/** Whether the operation that produced `result` changed the file at the absolute `path`. */
export function getFileChangeCertainty(result: HistoryItem, path: string, cwd: string): ChangeCertainty | undefined {
  if (result.kind !== "toolResult" && result.kind !== "shell") return undefined;
  const effects = getItemShellEffects(result, cwd);
  if (effects) return getChangeCertainty(effects, getItemCommand(result) ?? "", path);
  const isMutation = isFileMutationTool(result.call?.name ?? "") && !getOutcome(result).failed;
  return isMutation && resolveCallPath(result.call, cwd) === path ? "changed" : undefined;
}

export interface FileChange {
  /** The tool call or `!` command. */
  item: HistoryItem;
  certainty: Exclude<ChangeCertainty, "possible">;
}

/** The changes to one file among the items from `startIndex` up to `endIndex`, with the index of each result. */
interface ScannedChanges {
  startIndex: number;
  endIndex: number;
  changes: { change: FileChange; resultIndex: number }[];
}

const SCAN_BATCH_SIZE = 32;
const scannedChangesByHistory = new WeakMap<SessionHistory, Map<string, ScannedChanges>>();

/** `findLaterChanges` for a caller that must not block: it yields between batches. Each item is examined once per `path`. */
export function* scanLaterChanges(
  history: SessionHistory,
  item: HistoryItem,
  path: string,
): Generator<void, FileChange[]> {
  const startIndex = Math.max(item.index, item.counterpart?.index ?? 0) + 1;
  const scanned = scannedChangesByHistory
    .getOrInsertComputed(history, () => new Map())
    .getOrInsert(path, { startIndex, endIndex: startIndex, changes: [] });
  while (scanned.startIndex > startIndex || scanned.endIndex < history.items.length) {
    const resultIndex = scanned.startIndex > startIndex ? --scanned.startIndex : scanned.endIndex++;
    const result = history.items[resultIndex] as HistoryItem;
    const certainty = getFileChangeCertainty(result, path, history.cwd);
    if (certainty && certainty !== "possible")
      scanned.changes.push({ change: { item: result.counterpart ?? result, certainty }, resultIndex });
    if (resultIndex % SCAN_BATCH_SIZE === 0) yield;
  }
  return scanned.changes
    .filter(({ resultIndex }) => resultIndex >= startIndex)
    .sort((a, b) => a.resultIndex - b.resultIndex)
    .map(({ change }) => change);
}

/** The operations after `item` that changed, or likely changed, the file at the absolute `path`. Oldest first. */
export function findLaterChanges(history: SessionHistory, item: HistoryItem, path: string): FileChange[] {
  const scan = scanLaterChanges(history, item, path);
  for (let step = scan.next(); ; step = scan.next()) if (step.done) return step.value;
}
