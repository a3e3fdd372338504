import { createStubArguments } from "../session/content-refs.ts";
import { createExcerpt } from "../utils/format.ts";
import { measureText } from "./estimate.ts";
import { type ContextItem, getItemPart } from "./items.ts";
import { getPartText, type MessagePart, measureReplacement } from "./parts.ts";
import type { ParsedRequest, RequestBlock } from "./payload.ts";
import type { RequestPrefix, ToolDefinition } from "./request-prefix.ts";
import { UNIDENTIFIED_EXTENSION_SOURCE } from "./sources.ts";
import type { TokenAttribution } from "./token-attribution.ts";

/** pi adds this tool to Anthropic requests with deferred loading, so the model never receives it. */
const PLACEHOLDER_TOOL_NAME = "__pi_deferred_placeholder__";

/** The prompt and the tools that `request` had. `currentPrefix` supplies either one if it is not recognized. */
export function extractRequestPrefix({ blocks }: ParsedRequest, currentPrefix: RequestPrefix): RequestPrefix {
  const { system = [], tool: toolBlocks = [] } = Object.groupBy(blocks, ({ kind }) => kind);
  // Under OAuth, Anthropic requests capitalize the names of some tools.
  const namesByLowerCase = new Map(currentPrefix.tools.map(({ name }) => [name.toLowerCase(), name]));
  const tools = toolBlocks
    .filter(({ name }) => name !== PLACEHOLDER_TOOL_NAME)
    .map(({ name = "tool", text }): ToolDefinition => {
      const tool = JSON.parse(text);
      const parameters =
        tool.parameters ?? tool.input_schema ?? tool.parametersJsonSchema ?? tool.inputSchema?.json ?? tool.format;
      return { name: namesByLowerCase.get(name.toLowerCase()) ?? name, description: tool.description, parameters };
    });
  return {
    prompt: system.map(({ text }) => text).join("\n\n") || currentPrefix.prompt,
    tools: tools.length > 0 ? tools : currentPrefix.tools,
  };
}

function getSentText(part: MessagePart): string {
  const { call, pruned, kind } = part;
  if (kind === "toolCall" && call)
    return JSON.stringify(pruned ? createStubArguments(call, pruned.stub) : call.arguments);
  return pruned?.stub ?? getPartText(part);
}

/** Serializers join and wrap text, so unmatched text is searched for as a substring, in at most this many pairs. */
const MAX_SUBSTRING_SEARCHES = 50_000;
/** pi inserts short placeholders itself, such as "No result provided". */
const MAX_PLACEHOLDER_LENGTH = 40;

/** The items, with their text, and the blocks that have no exact match on the other side. */
function findUnmatched(
  items: readonly ContextItem[],
  blocks: readonly RequestBlock[],
): { missingItems: [ContextItem, string][]; extraBlocks: Set<RequestBlock> } {
  // Hashing megabytes of text would take longer than comparing the few texts with an equal key.
  const getKey = (text: string): string => `${text.length}:${text.slice(0, 24)}${text.slice(-24)}`;
  const blocksByKey = Map.groupBy(blocks.toReversed(), ({ text }) => getKey(text));
  const extraBlocks = new Set(blocks);
  const missingItems = items.flatMap((item): [ContextItem, string][] => {
    const text = getSentText(getItemPart(item) as MessagePart);
    const candidates = blocksByKey.get(getKey(text)) ?? [];
    const index = candidates.findLastIndex((block) => block.text === text);
    if (index < 0) return text.trim() ? [[item, text]] : [];
    extraBlocks.delete(candidates.splice(index, 1)[0] as RequestBlock);
    return [];
  });
  return { missingItems, extraBlocks };
}

/** A grammar tool's call has its one argument as raw text instead of JSON. */
const isRawCall = ({ kind, call }: MessagePart, block: RequestBlock): boolean =>
  kind === "toolCall" && Object.values(call?.arguments ?? {}).includes(block.text);

/**
 * Finds what other extensions did to `request`. Updates the `items` that it changed or omitted, and returns items for
 * the text that it added.
 */
export function reconcileWithRequest(
  items: readonly ContextItem[],
  { blocks }: ParsedRequest,
  attribution: TokenAttribution,
): ContextItem[] {
  // A node of an unknown shape can contain any item, so the session's counts stand.
  if (blocks.some(({ kind }) => kind === "other")) return [];
  const conversation = blocks.filter(({ kind }) => kind === "text" || kind === "call" || kind === "result");
  const { missingItems, extraBlocks } = findUnmatched(items, conversation);
  // The Responses API appends an item id to the call id.
  const getCallKey = (kind: string, callId = ""): string => `${kind}:${callId.split("|")[0]}`;
  const blocksByCall = Map.groupBy(extraBlocks, ({ kind, callId }) => getCallKey(kind, callId));
  const canSearch = missingItems.length * extraBlocks.size <= MAX_SUBSTRING_SEARCHES;
  const remainingTexts = new Map([...extraBlocks].map((block) => [block, block.text]));

  for (const [item, text] of missingItems) {
    const part = getItemPart(item) as MessagePart;
    const callKey = part.call && getCallKey(part.kind === "toolCall" ? "call" : "result", part.call.id);
    const counterpart = callKey ? blocksByCall.get(callKey)?.shift() : undefined;
    const container =
      canSearch && !counterpart
        ? remainingTexts.entries().find(([, remaining]) => remaining.includes(text))
        : undefined;
    if (counterpart) remainingTexts.delete(counterpart);
    if (container) remainingTexts.set(container[0], container[1].replace(text, ""));
    const isEquivalent =
      counterpart &&
      (Math.abs(counterpart.text.length - text.length) < MAX_PLACEHOLDER_LENGTH || isRawCall(part, counterpart));
    // Each provider encodes images and thinking differently, so their absence proves nothing.
    if (container || isEquivalent || part.isOpaque) continue;
    const tokens = counterpart ? attribution.estimate(measureReplacement(part, counterpart.text)) : 0;
    Object.assign(item, { tokens, measured: false, altered: counterpart ? "changed" : "removed" });
  }
  return [...remainingTexts.values()]
    .filter((text) => text.trim().length > MAX_PLACEHOLDER_LENGTH)
    .map((text) => ({
      kind: "injected",
      category: "messages",
      label: `added by an extension: ${createExcerpt(text)}`,
      tokens: attribution.estimate(measureText(text, { message: 1 })),
      measured: false,
      content: text,
      source: UNIDENTIFIED_EXTENSION_SOURCE,
    }));
}
