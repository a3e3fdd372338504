import { readFileSync } from "node:fs";
import { BranchState } from "../../src/accounting/branch-state.ts";
import type { HostEntry } from "../../src/host/types.ts";
import { getHistoryItemText, type HistoryItem } from "../../src/session/history.ts";
import type { MockResponse } from "../../test/harness/mock-model.ts";

export interface RecordedRun {
  prompt: string;
  responses: MockResponse[];
}

export interface Recording {
  runs: RecordedRun[];
  toolNames: string[];
  /** By call id. */
  results: Record<string, { text: string; isError: boolean }>;
}

/** The entries of the branch that ends with the file's last entry. */
export function readBranch(file: string): HostEntry[] {
  const entries: HostEntry[] = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => JSON.parse(line));
  // Version 1 session files are linear, and have no ids.
  if (!entries.at(-1)?.parentId) return entries.map((entry, index) => ({ ...entry, id: String(index) }));
  const entriesById = new Map(entries.map((entry) => [entry.id, entry]));
  const branch: HostEntry[] = [];
  for (let entry = entries.at(-1); entry; entry = entriesById.get(entry.parentId ?? "")) branch.push(entry);
  return branch.reverse();
}

function listItems(entries: readonly HostEntry[]): HistoryItem[] {
  const branch = new BranchState("/");
  for (const entry of entries) branch.applyEntry(entry);
  return branch.getHistory().items;
}

const getThinking = ({ message }: HistoryItem): string =>
  message.role === "assistant"
    ? message.content.flatMap((block) => (block.type === "thinking" ? block.thinking : [])).join("\n")
    : "";

/** Joins `branches` into one session. With `isUnattended`, it is one run under the first prompt. */
export function createRecording(branches: readonly HostEntry[][], isUnattended: boolean): Recording {
  const recording: Recording = { runs: [], toolNames: ["read", "bash", "edit", "write"], results: {} };
  let callCount = 0;
  for (const [message, items] of Map.groupBy(branches.flatMap(listItems), (item) => item.message)) {
    const [item] = items as [HistoryItem];
    const run = recording.runs.at(-1);
    const text = item.kind === "toolCall" ? "" : getHistoryItemText(item).trim();
    if (message.role === "user" && run?.responses.length === 0) run.prompt += `\n\n${text}`;
    // The space prevents pi from running the prompt as a command.
    else if (message.role === "user" && !(run && isUnattended))
      recording.runs.push({ prompt: text.replace(/^[/!]/, " $&"), responses: [] });
    if (message.role !== "assistant" || !run) continue;
    const tools = items.flatMap(({ call, counterpart }) => {
      if (!call || counterpart?.message.role !== "toolResult") return [];
      const id = `call_${++callCount}`;
      recording.results[id] = { text: getHistoryItemText(counterpart), isError: counterpart.message.isError };
      if (!recording.toolNames.includes(call.name)) recording.toolNames.push(call.name);
      return [{ id, name: call.name, args: call.arguments }];
    });
    // A response without calls would end the run, so its text moves into the next one.
    const previousText = run.responses.at(-1)?.tools ? undefined : run.responses.pop()?.text;
    run.responses.push({
      text: [previousText, text].filter(Boolean).join("\n\n"),
      thinking: getThinking(item) || undefined,
      tools: tools.length > 0 ? tools : undefined,
    });
  }
  for (const { responses } of recording.runs)
    if (!responses.at(-1) || responses.at(-1)?.tools) responses.push({ text: "Done." });
  return recording;
}
