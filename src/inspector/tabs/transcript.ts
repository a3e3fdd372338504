import type { ContextMessage } from "../../accounting/branch-state.ts";
import { getPartText, type MessagePart } from "../../accounting/parts.ts";
import { getModelKey } from "../../accounting/token-attribution.ts";
import type { AgentMessage, AssistantMessage } from "../../host/types.ts";
import { createStubArguments } from "../../session/content-refs.ts";
import { isAbortedOrFailed } from "../../session/history.ts";
import { formatArguments } from "../../session/tool-calls.ts";
import { type BlockList, concatBlockLists, createBlock, EMPTY_BLOCK, type TextBlock } from "../../ui/document.ts";
import { formatCount } from "../../utils/format.ts";
import type { InspectorSnapshot } from "../snapshot.ts";
import { formatRemainingTokens, formatUsage } from "../totals.ts";

function formatResponseTitle(response: AssistantMessage): string {
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = response.usage ?? {};
  const usageText = `in ${formatCount(input)}, out ${formatCount(output)}, cache read ${formatCount(cacheRead)}, cache write ${formatCount(cacheWrite)}`;
  return `assistant · ${getModelKey(response)} · stop: ${response.stopReason} · ${usageText}`;
}

function formatMessageTitle(message: AgentMessage, [firstPart]: readonly MessagePart[]): string {
  if (message.role === "assistant") return formatResponseTitle(message);
  if (message.role === "toolResult")
    return `tool result · ${firstPart?.label ?? message.toolName}${message.isError ? " · ERROR" : ""}`;
  return message.role === "user" ? "user" : (firstPart?.label ?? message.role);
}

/** The part as the model receives it. */
function createPartBlock(part: MessagePart): TextBlock {
  const { kind, call, pruned } = part;
  if (kind === "toolCall" && call)
    return {
      style: "mdLink",
      getText: () =>
        `tool call: ${call.name}\n${formatArguments(pruned ? createStubArguments(call, pruned.stub) : call.arguments)}`,
    };
  if (kind === "thinking") return { style: "thinkingText", getText: () => `thinking: ${getPartText(part)}` };
  return { getText: () => pruned?.stub ?? getPartText(part) };
}

const isFailedResponse = (message: AgentMessage): message is AssistantMessage & { stopReason: "error" | "aborted" } =>
  message.role === "assistant" && isAbortedOrFailed(message);

/** Always `parts.length + 2` blocks: a title, the parts and a separator. */
function buildMessageBlocks({ message, parts }: ContextMessage, messageNumber: number): TextBlock[] {
  const isError = isFailedResponse(message) || (message.role === "toolResult" && message.isError);
  return [
    createBlock(`### ${messageNumber}. ${formatMessageTitle(message, parts)}`, isError ? "error" : "heading"),
    ...parts.map(createPartBlock),
    isFailedResponse(message)
      ? createBlock(
          `Error: ${message.errorMessage ?? message.stopReason} (pi does not send this response again)\n`,
          "error",
        )
      : EMPTY_BLOCK,
  ];
}

export function buildMessagesTab({ branch }: InspectorSnapshot): BlockList {
  // A `!!` command has no parts: it is never sent to the model.
  const messages = branch.messages.filter(({ message, parts }) => parts.length > 0 || message.role === "assistant");
  if (messages.length === 0) return [createBlock("No messages yet.", "muted")];
  return concatBlockLists(
    messages.map(({ parts }) => parts.length + 2),
    (index) => buildMessageBlocks(messages[index] as ContextMessage, index + 1),
  );
}

export const buildSystemTab = ({ prompt }: InspectorSnapshot): TextBlock[] => [
  { getText: () => prompt, hasLineNumbers: true },
];

export function buildFullTab(snapshot: InspectorSnapshot): BlockList {
  const { prompt, modelName, usage, budgetTokens } = snapshot;
  const sections = [
    [
      createBlock("## System prompt", "heading"),
      EMPTY_BLOCK,
      createBlock(prompt),
      EMPTY_BLOCK,
      createBlock("## Messages", "heading"),
      EMPTY_BLOCK,
    ],
    buildMessagesTab(snapshot),
    [
      createBlock("## Usage", "heading"),
      createBlock(`\n${modelName}\n${formatUsage(usage)}\n${formatRemainingTokens(usage, budgetTokens)}`),
    ],
  ];
  return concatBlockLists(
    sections.map(({ length }) => length),
    (index) => sections[index] ?? [],
  );
}
