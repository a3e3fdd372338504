import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { sumTokens } from "../accounting/allocation.ts";
import type { BranchState } from "../accounting/branch-state.ts";
import type { Services } from "../accounting/register.ts";
import { getResponseBinding } from "../accounting/thinking.ts";
import type { AgentMessage, AssistantMessage, HostEntry } from "../host/types.ts";
import { toContentBlocks } from "../session/content-refs.ts";
import { isAbortedOrFailed } from "../session/history.ts";
import { getPrefixChanges } from "../session/prefix-changes.ts";

const isSentResponse = (message: AgentMessage): message is AssistantMessage =>
  message.role === "assistant" && !isAbortedOrFailed(message);

const hasThinking = ({ content }: AssistantMessage): boolean =>
  toContentBlocks(content).some((block) => block.type === "thinking" || "thoughtSignature" in block);

/**
 * Removes the thinking for which the provider would reject the request. OpenAI drops such reasoning itself, and
 * rejects a call whose reasoning item is missing, so its responses stay as they are.
 */
export function removeInvalidThinking(messages: readonly AgentMessage[], entries: readonly HostEntry[]): void {
  const prefixChanges = getPrefixChanges(entries);
  for (const message of messages) {
    if (!isSentResponse(message) || !hasThinking(message)) continue;
    if (!prefixChanges.hasChangedBefore(message) || getResponseBinding(message) !== "rejected") continue;
    message.content = toContentBlocks(message.content).filter(({ type }) => type !== "thinking");
    // Over OpenAI-compatible gateways, pi stores encrypted thinking with the call.
    for (const block of message.content) if (block.type === "toolCall") delete block.thoughtSignature;
  }
}

/**
 * pi 1.x limits the output to what remains of the window after the latest response's `totalTokens`, and ignores that
 * count if an earlier message, such as a compaction summary, has a later timestamp.
 */
function replaceStaleUsage(messages: readonly AgentMessage[], branch: BranchState, contextTokens: number): void {
  const response = messages.findLast(isSentResponse);
  if (!response) return;
  const parts = branch.getParts();
  const laterParts = parts.slice(parts.findLastIndex(({ message }) => isSentResponse(message)) + 1);
  response.usage = { ...response.usage, totalTokens: Math.max(1, contextTokens - sumTokens(laterParts)) };
  response.timestamp = Math.max(response.timestamp, Date.now());
}

/** Applies the stubs to every request, and keeps the request valid after any change to the prompt prefix. */
export async function rewriteRequest(
  { tracker }: Services,
  ctx: ExtensionContext,
  messages: readonly AgentMessage[],
): Promise<void> {
  const branch = await tracker.syncBranch(ctx);
  branch.pruneState.applyStubs(messages);
  removeInvalidThinking(messages, branch.entries);
  if (getPrefixChanges(branch.entries).isUsageStale) replaceStaleUsage(messages, branch, tracker.getUsage(ctx).tokens);
}
