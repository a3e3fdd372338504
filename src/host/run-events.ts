import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { AgentMessage, HostEventByType, HostEventSource } from "./types.ts";

export type RunOutcome = "finished" | "failed" | "aborted";
export type DialogKind = HostEventByType<"ui_prompt_start">["kind"];

/** A run lasts from a prompt until pi has no retry, compaction or queued message left. */
export interface RunListener {
  /** Also called when a run continues after a retry or a compaction. */
  onRunStart(ctx: ExtensionContext): void;
  onRunEnd(ctx: ExtensionContext, outcome: RunOutcome): void;
  /** An extension, possibly this one, opened a dialog. */
  onDialogOpen(ctx: ExtensionContext, kind: DialogKind): void;
  onDialogClose(): void;
  /** Not called for a compaction that was cancelled or had nothing to compact. */
  onCompactionError(ctx: ExtensionContext): void;
}

export const isCompactionFailure = ({ aborted, errorMessage }: { aborted: boolean; errorMessage?: string }): boolean =>
  !aborted && errorMessage !== undefined && !/Nothing to compact|Already compacted/.test(errorMessage);

export function getRunOutcome(messages: readonly AgentMessage[]): RunOutcome {
  const stopReason = messages.findLast((message) => message.role === "assistant")?.stopReason;
  if (stopReason === "aborted") return "aborted";
  return stopReason === "error" ? "failed" : "finished";
}

export function watchCurrentHostRuns(events: HostEventSource, listener: RunListener): void {
  let outcome: RunOutcome = "finished";
  events.on("agent_start", (_event, ctx) => listener.onRunStart(ctx));
  events.on("message_end", ({ message }) => {
    if (message.role === "assistant") outcome = getRunOutcome([message]);
  });
  events.on("agent_settled", ({ aborted }, ctx) => listener.onRunEnd(ctx, aborted ? "aborted" : outcome));
  events.on("ui_prompt_start", ({ kind }, ctx) => listener.onDialogOpen(ctx, kind));
  events.on("ui_prompt_end", () => listener.onDialogClose());
  events.on("session_compact_failed", (event, ctx) => {
    if (isCompactionFailure(event)) listener.onCompactionError(ctx);
  });
}
