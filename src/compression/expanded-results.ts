import type { ContentBlocks, HostEventSource } from "../host/types.ts";
import { isShellTool } from "../session/tool-calls.ts";
import { truncateResult } from "./full-output.ts";

interface ToolResult {
  toolCallId: string;
  toolName: string;
  content: ContentBlocks;
  isError: boolean;
}

/**
 * A result that contains a full log passes through all `tool_result` handlers, and is then truncated again. The
 * terminal, RPC clients and the session file therefore never receive the full log, even if compression fails.
 */
export class ExpandedResults {
  private readonly toolCallIds = new Set<string>();
  private readonly textsByBlock = new Map<object, { truncatedText: string; fullText: string }>();

  constructor(events: HostEventSource) {
    events.on("agent_start", () => this.toolCallIds.clear());
    events.on("tool_execution_end", (event) => this.truncate({ ...event, content: event.result.content }));
    events.on("turn_end", () => this.textsByBlock.clear());
  }

  add(toolCallId: string): void {
    this.toolCallIds.add(toolCallId);
  }

  /** Edits `content` in place, because the result message shares that array. */
  truncate({ toolCallId, toolName, content, isError }: ToolResult): void {
    if (!this.toolCallIds.has(toolCallId) || !isShellTool(toolName)) return;
    for (const [index, block] of content.entries()) {
      if (block.type !== "text") continue;
      const truncatedText = truncateResult(block.text, isError);
      if (truncatedText === undefined) continue;
      content[index] = { ...block, text: truncatedText };
      this.textsByBlock.set(content[index], { truncatedText, fullText: block.text });
    }
  }

  /** Undefined if another extension has replaced or edited `block`, because it has not seen the full text. */
  getFullText(block: { text: string }): string | undefined {
    const texts = this.textsByBlock.get(block);
    return texts?.truncatedText === block.text ? texts.fullText : undefined;
  }
}
