import type { RecordedRequest } from "./request-recorder.ts";

/** A piece of a request, in a form that is independent of the provider. */
export interface RequestBlock {
  /** "other" is a node of an unknown shape. */
  kind: "system" | "tool" | "text" | "call" | "result" | "thinking" | "image" | "other";
  role: string;
  /** For a call, its arguments as JSON; for a tool, its definition as JSON. */
  text: string;
  /** The tool's name. */
  name?: string;
  callId?: string;
}

export interface ParsedRequest {
  /** The model, the limits and the other top-level fields. */
  options: Record<string, unknown>;
  /** In the order that prompt caches match them: tools, system prompt, conversation. */
  blocks: RequestBlock[];
}

// biome-ignore lint/suspicious/noExplicitAny: the providers' formats are distinguished by the fields that they have.
type Json = any;

const CALL_TYPE_PATTERN = /^(?:tool_use|function_call|custom_tool_call|toolCall)$/;
const RESULT_TYPE_PATTERN = /^(?:tool_result|function_call_output|custom_tool_call_output|function_result)$/;
/** Nodes that have no content of their own. */
const CONTROL_TYPE_PATTERN = /^(?:configuration_update|tool_search_call|tool_removal)$/;
const SECRET_KEY_PATTERN =
  /^(?:httpOptions|abortSignal)$|headers$|^authorization|api[-_]?key$|secret$|(?:access|auth)[-_]?token$/i;

const toArray = (value: Json): Json[] =>
  Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
const toText = (value: Json): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** Google's payload has its HTTP options, and a hosted MCP tool has its credentials. A schema property has a `type`. */
const omitSecrets = (key: string, value: Json): Json =>
  SECRET_KEY_PATTERN.test(key) && !value?.type ? undefined : value;

const isImage = (node: Json): boolean => /image/.test(node.type) || Boolean(node.inlineData ?? node.image);
/** The size distinguishes two images without their bytes. */
const formatImage = (node: Json): string => `[image, ${Math.round(toText(node).length / 1024)} KB]`;

const flattenText = (content: Json): string =>
  toArray(content)
    .map((node) => (typeof node === "string" ? node : isImage(node) ? formatImage(node) : (node.text ?? toText(node))))
    .join("\n");

function parseCall(node: Json): RequestBlock | undefined {
  const call = CALL_TYPE_PATTERN.test(node.type)
    ? node
    : (node.function ?? node.custom ?? node.functionCall ?? node.toolUse);
  if (!call) return undefined;
  const callId = call.call_id ?? call.toolUseId ?? call.id ?? node.id;
  const text = toText(call.arguments ?? call.input ?? call.args);
  return { kind: "call", role: "assistant", name: call.name, callId, text };
}

function parseResult(node: Json): RequestBlock | undefined {
  const isResult = node.role === "tool" || node.role === "toolResult" || RESULT_TYPE_PATTERN.test(node.type);
  const result = isResult ? node : (node.functionResponse ?? node.toolResult);
  const content =
    result?.content ?? result?.output ?? result?.result ?? result?.response?.output ?? result?.response?.error;
  if (content === undefined) return undefined;
  const callId =
    result.tool_call_id ?? result.toolCallId ?? result.tool_use_id ?? result.call_id ?? result.toolUseId ?? result.id;
  return { kind: "result", role: "tool", callId, text: flattenText(content) };
}

const parseTools = (tools: Json): RequestBlock[] =>
  toArray(tools)
    .flatMap((tool) => tool.functionDeclarations ?? [tool.function ?? tool.custom ?? tool.toolSpec ?? tool])
    // `cache_control` moves between requests, and would make equal definitions differ.
    .map(({ cache_control: _cacheControl, ...tool }: Json) => ({
      kind: "tool",
      role: "tool definition",
      name: tool.name ?? tool.type,
      text: JSON.stringify(tool, omitSecrets),
    }));

/** Parses a message, or any node inside one. */
function parseNode(node: Json, parentRole: string): RequestBlock[] {
  if (typeof node !== "object" || node === null) {
    const kind = parentRole === "system" || parentRole === "developer" ? "system" : "text";
    return node ? [{ kind, role: parentRole, text: String(node) }] : [];
  }
  const role: string = node.role ?? (node.type === "model_output" ? "assistant" : parentRole);
  const toolBlock = parseResult(node) ?? parseCall(node);
  if (toolBlock) return [toolBlock];
  if (node.thought || node.reasoningContent || /thinking|reasoning|thought/.test(node.type)) {
    const text = flattenText(node.thinking ?? node.text ?? node.summary ?? node.reasoningContent);
    return [{ kind: "thinking", role: "assistant", text }];
  }
  if (isImage(node)) return [{ kind: "image", role, text: formatImage(node) }];
  if (typeof node.text === "string") return parseNode(node.text, role);
  if (node.cachePoint || CONTROL_TYPE_PATTERN.test(node.type)) return [];
  const tools = parseTools(node.tools ?? node.toolsAdded ?? node.tool?.definition);
  const children = [
    ...toArray(node.reasoning_content ?? node.reasoning).map((thinking) => ({ type: "thinking", thinking })),
    ...toArray(node.content ?? node.parts),
    ...Object.values(node.sections ?? {}),
    ...toArray(node.tool_calls ?? node.toolCalls),
  ];
  if (tools.length + children.length === 0 && node.content === undefined)
    return [{ kind: "other", role, text: JSON.stringify(node, omitSecrets) }];
  return [...tools, ...children.flatMap((child) => parseNode(child, role))];
}

export function parsePayload(payload: Json): ParsedRequest {
  // Google nests some fields in `config`, and `pi-messages` nests them in `context`.
  const { config, context, ...topLevelFields } = payload ?? {};
  const fields = { ...topLevelFields, ...config, ...context };
  const { tools, toolConfig, messages, input, contents, ...otherFields } = fields;
  const { system, instructions, systemInstruction, system_instruction, systemPrompt, ...options } = otherFields;
  const prompt = system ?? instructions ?? systemInstruction ?? system_instruction ?? systemPrompt;
  return {
    options: JSON.parse(JSON.stringify(options, omitSecrets)),
    blocks: [
      ...parseTools(tools ?? toolConfig?.tools),
      ...toArray(prompt?.parts ?? prompt).flatMap((node) => parseNode(node, "system")),
      ...toArray(messages ?? input ?? contents).flatMap((node) => parseNode(node, "user")),
    ],
  };
}

export const parseRecordedRequest = ({ body }: RecordedRequest): ParsedRequest =>
  parsePayload("wire" in body ? JSON.parse(Buffer.concat(body.wire).toString()) : body.payload);
