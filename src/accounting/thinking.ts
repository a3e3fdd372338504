import type { AgentMessage, AssistantMessage, HostEntry } from "../host/types.ts";
import { getPrefixChanges } from "../session/prefix-changes.ts";
import { formatPlural, formatTokens } from "../utils/format.ts";
import { sumTokens } from "./allocation.ts";
import type { MessagePart } from "./parts.ts";

/** What the provider does with thinking whose prefix has changed: rejects the request, drops the block, or accepts it. */
export type ThinkingBinding = "rejected" | "dropped" | "none";

/** The fields of pi's `Model` that identify it. */
export interface ModelIdentity {
  api: string;
  provider: string;
  id: string;
}

export interface ThinkingLoss {
  /** The number of responses whose thinking is lost. */
  responseCount: number;
  tokens: number;
}

/** The first version of each family that binds thinking. */
const MIN_BINDING_VERSIONS: Readonly<Record<string, number>> = {
  opus: 5.5,
  sonnet: 5.5,
  haiku: 5.5,
  fable: 5.1,
  mythos: 5.1,
  gpt: 6.2,
};
const CLAUDE_FAMILY_PATTERN = /(?<![a-z])(?:opus|sonnet|haiku|fable|mythos)(?![a-z])/;
/** `5-5`, `5.5` or `5_5`, but no digits of a date or of Bedrock's `-v1:0` suffix. */
const VERSION_PATTERN = /(?<![\dv:])(\d{1,2})(?:[-._](\d))?(?!\d)/;
/** Other vendors' models, which gateways also serve through Anthropic's APIs. Some require their thinking back. */
const OTHER_VENDOR_PATTERN =
  /deepseek|kimi|moonshot|minimax|glm|qwen|gemini|gemma|grok|mimo|llama|m(?:i|agi|ini)stral|nemotron|nova|amazon\.|writer\./;
/** These providers' model ids always name the model, so an id without a Claude family is no alias of one. */
const CATALOG_PROVIDERS = new Set(["fireworks", "kimi-coding", "vercel-ai-gateway"]);
const ANTHROPIC_APIS = new Set(["anthropic-messages", "bedrock-converse-stream"]);

/** An id without a version, such as `claude-opus-latest`, is taken to be the newest model. */
function isBindingVersion(family: string, modelName: string): boolean {
  const [, major, minor = 0] = VERSION_PATTERN.exec(modelName) ?? [];
  return major === undefined || Number(`${major}.${minor}`) >= (MIN_BINDING_VERSIONS[family] ?? 0);
}

export function getThinkingBinding({ api, provider, id }: ModelIdentity): ThinkingBinding {
  const modelName = id.toLowerCase().split("/").at(-1) ?? "";
  const [claudeFamily] = CLAUDE_FAMILY_PATTERN.exec(modelName) ?? [];
  if (claudeFamily) return isBindingVersion(claudeFamily, modelName) ? "rejected" : "none";
  if (modelName.includes("gpt"))
    return !modelName.includes("gpt-oss") && isBindingVersion("gpt", modelName) ? "dropped" : "none";
  // An unknown alias or inference profile may be any Claude model, and a rejection is worse than lost thinking.
  const mayBeClaude =
    ANTHROPIC_APIS.has(api) && !CATALOG_PROVIDERS.has(provider) && !OTHER_VENDOR_PATTERN.test(id.toLowerCase());
  return mayBeClaude ? "rejected" : "none";
}

/** The binding of the model that produced `response`, which is not the selected model if that is a router. */
export const getResponseBinding = ({ api, provider, model, responseModel }: AssistantMessage): ThinkingBinding =>
  getThinkingBinding({ api, provider, id: responseModel ?? model ?? "" });

/** Whether the model no longer receives the thinking of `message`, on the branch `entries`. */
export const isThinkingLost = (entries: readonly HostEntry[], message: AgentMessage): boolean =>
  message.role === "assistant" &&
  getPrefixChanges(entries).hasChangedBefore(message) &&
  getResponseBinding(message) !== "none";

/** The thinking that a prefix change would lose. `laterParts` are the parts that stay in the context after that change. */
export function estimateThinkingLoss(entries: readonly HostEntry[], laterParts: readonly MessagePart[]): ThinkingLoss {
  const lostParts = laterParts.filter(
    ({ kind, message }) =>
      kind === "thinking" &&
      getResponseBinding(message as AssistantMessage) !== "none" &&
      !isThinkingLost(entries, message),
  );
  return { responseCount: new Set(lostParts.map(({ message }) => message)).size, tokens: sumTokens(lostParts) };
}

/** One sentence for a preview; undefined if no thinking is lost. */
export const formatThinkingLoss = ({ responseCount, tokens }: ThinkingLoss): string | undefined =>
  responseCount === 0
    ? undefined
    : `The model loses its thinking from ${formatPlural(responseCount, "earlier response")} (~${formatTokens(tokens)} tokens), which is valid only with unchanged history.`;
