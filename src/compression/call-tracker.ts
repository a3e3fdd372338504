import type { HostEventSource } from "../host/types.ts";

/** A tool call that the model made in the current turn. */
export interface TrackedCall {
  toolCallId: string;
  /** The object that pi passes to the tool, so it reflects the edits of all `tool_call` handlers. */
  input?: { command?: unknown };
  isWrappedByTokf?: boolean;
}

/** The output of a nested call goes to a script, not to the model. */
const isNestedCall = (event: object): boolean => "parentToolCallId" in event && event.parentToolCallId !== undefined;

/**
 * Pairs each execution and result with its call. Call ids can be empty or repeated, but pi prepares calls one at a
 * time and emits their results in the same order.
 */
export class CallTracker {
  private calls: TrackedCall[] = [];

  constructor(events: HostEventSource) {
    events.on("turn_start", () => {
      this.calls = [];
    });
    // Unlike `tool_call`, this event also occurs for an invalid call, and for one that an earlier handler blocks.
    events.on("tool_execution_start", (event) => {
      if (!isNestedCall(event)) this.calls.push({ toolCallId: event.toolCallId });
    });
    events.on("tool_call", (event) => {
      const call = this.calls.at(-1);
      if (call && !isNestedCall(event)) call.input = event.input as TrackedCall["input"];
    });
  }

  /** Returns undefined for the `input` of a nested call. */
  findByInput(input: object): TrackedCall | undefined {
    return this.calls.find((call) => call.input === input);
  }

  /** Removes and returns the call that the next result with `toolCallId` answers. */
  takeById(toolCallId: string): TrackedCall | undefined {
    const index = this.calls.findIndex((call) => call.toolCallId === toolCallId);
    return index < 0 ? undefined : this.calls.splice(index, 1)[0];
  }
}
