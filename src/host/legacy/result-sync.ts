import { isDeepStrictEqual } from "node:util";
import type { ContentBlocks, HostEventSource, ToolResultMessage } from "../types.ts";

/**
 * pi 0.73 runs `message_end` handlers in a queue that its agent loop does not await, so the next request can copy a
 * tool result before a handler has replaced it. This delays that request until the turn's events are processed, and
 * updates the copies. `normalizeCopy` repeats any edit that a `tool_execution_end` handler made.
 */
export function syncReplacedResults(events: HostEventSource, normalizeCopy: (copy: ToolResultMessage) => void): void {
  const initialContents = new WeakMap<object, ContentBlocks>();
  let turnResults: PromiseWithResolvers<ToolResultMessage[]> | undefined;

  events.on("tool_result", () => {
    turnResults ??= Promise.withResolvers();
  });
  events.on("message_start", ({ message }) => {
    if (message.role === "toolResult") initialContents.set(message, message.content);
  });
  events.on("turn_end", ({ toolResults }) => turnResults?.resolve(toolResults));
  events.on("agent_end", () => {
    turnResults?.resolve([]);
    turnResults = undefined;
  });
  events.on("context", async ({ messages }) => {
    const results = (await turnResults?.promise) ?? [];
    turnResults = undefined;
    const copies = messages.filter((message) => message.role === "toolResult");
    for (const [index, result] of results.entries()) {
      const copy = copies.at(index - results.length);
      if (copy?.toolCallId !== result.toolCallId) continue;
      normalizeCopy(copy);
      // A copy that differs was edited by an earlier `context` handler, whose edit must remain.
      if (isDeepStrictEqual(copy.content, initialContents.get(result))) copy.content = structuredClone(result.content);
    }
  });
}
