import type { AgentMessage, ToolCall } from "../host/types.ts";
import { createStubArguments, getContentRefs, toContentBlocks } from "./content-refs.ts";

function replaceContent(message: AgentMessage, index: number, stub: string): void {
  if (message.role === "toolResult") message.content = [{ type: "text", text: stub }];
  else if (message.role === "bashExecution") message.output = stub;
  else if (message.role === "user")
    message.content = toContentBlocks(message.content).with(index, { type: "text", text: stub });
  else if (message.role === "assistant") {
    const call = message.content[index] as ToolCall;
    call.arguments = createStubArguments(call, stub);
  }
}

/** Replaces the content whose key is in `stubs`. It mutates `messages`, which must be copies. */
export function applyStubs(messages: readonly AgentMessage[], stubs: ReadonlyMap<string, string>): void {
  if (stubs.size === 0) return;
  const history = messages.map((message) => ({ message }));
  for (const [messageIndex, message] of messages.entries())
    for (const { key, index } of getContentRefs(message, history, messageIndex)) {
      const stub = stubs.get(key);
      if (stub !== undefined) replaceContent(message, index, stub);
    }
}
