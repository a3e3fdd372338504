import type { HostEntry } from "../host/types.ts";
import { isContinuationEntry, MAX_CONTINUATION_DELAY_MS } from "../session/continuation-entry.ts";
import { isAbortedOrFailed } from "../session/history.ts";

/** The entries from a prompt up to the next prompt that was sent while pi was idle. */
export interface Run {
  /** The index of its first entry on the branch. */
  startIndex: number;
  startTimeMs: number;
  /** The time of its last response or tool result. */
  endTimeMs: number;
  /** Excludes failed and aborted requests. */
  requestCount: number;
  /** "unfinished" is a run without a final response: it is in progress, or pi exited during it. */
  status: "finished" | "truncated" | "failed" | "aborted" | "unfinished";
  /** The error of the last response. */
  errorMessage?: string;
}

const STATUS_BY_STOP_REASON: Readonly<Record<string, Run["status"]>> = {
  toolUse: "unfinished",
  length: "truncated",
  error: "failed",
  aborted: "aborted",
};

/** pi stores no run boundaries, so they are derived from timestamps. Oldest first. */
export function findRuns(entries: readonly HostEntry[]): Run[] {
  const runs: Run[] = [];
  const startRun = (startIndex: number): Run => {
    const startTimeMs = Date.parse(entries[startIndex]?.timestamp ?? "");
    const run: Run = { startIndex, startTimeMs, endTimeMs: startTimeMs, requestCount: 0, status: "unfinished" };
    runs.push(run);
    return run;
  };
  /** An extension message received while idle. It starts a run only if a response follows. */
  let triggerIndex: number | undefined;
  let isContinuation = false;
  for (const [index, entry] of entries.entries()) {
    let run = runs.at(-1);
    if (entry.type === "custom_message" && run?.status !== "unfinished") {
      const idleMs = Date.parse(entry.timestamp) - (run?.endTimeMs ?? 0);
      if (idleMs > MAX_CONTINUATION_DELAY_MS) triggerIndex = index;
    }
    isContinuation ||= isContinuationEntry(entry);
    if (entry.type !== "message") continue;
    const { message } = entry;
    if (message.role === "user") {
      // A steering or follow-up message has the timestamp of when it was queued, which is during the run.
      if (run && (isContinuation || message.timestamp < run.endTimeMs)) run.status = "unfinished";
      else startRun(index);
      isContinuation = false;
      triggerIndex = undefined;
    } else if (message.role === "assistant" || message.role === "toolResult") {
      if (!run || triggerIndex !== undefined) run = startRun(triggerIndex ?? index);
      triggerIndex = undefined;
      run.endTimeMs = Date.parse(entry.timestamp);
      if (message.role === "toolResult") continue;
      if (!isAbortedOrFailed(message)) run.requestCount++;
      run.status = STATUS_BY_STOP_REASON[message.stopReason] ?? "finished";
      run.errorMessage = message.errorMessage;
    }
  }
  return runs;
}

/** 0 if the clock was set back during the run, or if a timestamp is invalid. */
export const getRunDurationMs = ({ startTimeMs, endTimeMs }: Run): number => Math.max(0, endTimeMs - startTimeMs) || 0;
