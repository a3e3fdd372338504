import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json as readJson } from "node:stream/consumers";
import type { MockToolCall } from "./mock-model.ts";

type ContentBlock = { type: string; signature?: string; text?: string };

interface MessagesRequest {
  model: string;
  max_tokens: number;
  system?: unknown;
  tools?: unknown[];
  messages: { role: string; content: string | ContentBlock[] }[];
}

export interface PrefixBoundResponse {
  tool?: MockToolCall;
  /** The response is sent only after this resolves. */
  waitUntil?: () => Promise<unknown>;
}

export interface PrefixBoundModel {
  /** A provider for `models.json`, with a model for each of `modelIds`. */
  createProvider(modelIds: string[]): object;
  /** Each request that declares tools consumes the first of these. */
  replies: PrefixBoundResponse[];
  requests: { body: MessagesRequest; signatures: string[]; isRejected: boolean }[];
  stop(): void;
}

const toBlocks = (content: string | ContentBlock[]): ContentBlock[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

const getSignatures = (messages: MessagesRequest["messages"]): string[] =>
  messages.flatMap(({ content }) => toBlocks(content).flatMap(({ signature }) => signature ?? []));

/** Everything before `messages[endIndex]`, except thinking and cache markers. */
function serializePrefix({ system, tools, messages }: MessagesRequest, endIndex: number): string {
  const history = messages
    .slice(0, endIndex)
    .map(({ role, content }) => [role, toBlocks(content).filter(({ type }) => type !== "thinking")]);
  return JSON.stringify([system, tools, history], (key, value) => (key === "cache_control" ? undefined : value));
}

function formatEventStream(request: MessagesRequest, signature: string, tool: MockToolCall | undefined): string {
  const formatBlock = (index: number, block: object, deltas: object[]): object[] => [
    { type: "content_block_start", index, content_block: block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const inputTokens = Math.ceil(JSON.stringify([request.system, request.tools, request.messages]).length / 4);
  const thinking = "The totals depend on the rounding mode. ".repeat(30);
  const events = [
    { type: "message_start", message: { id: signature, model: request.model, usage: { input_tokens: inputTokens } } },
    ...formatBlock(0, { type: "thinking", thinking: "" }, [
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature },
    ]),
    ...(tool
      ? formatBlock(1, { type: "tool_use", id: `call_${signature}`, name: tool.name, input: {} }, [
          { type: "input_json_delta", partial_json: JSON.stringify(tool.args) },
        ])
      : formatBlock(1, { type: "text", text: "" }, [{ type: "text_delta", text: "done" }])),
    { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage: { output_tokens: 340 } },
    { type: "message_stop" },
  ] as { type: string }[];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

/**
 * A loopback Anthropic Messages endpoint that binds thinking to its prefix. It responds with HTTP 400 if the history
 * before a thinking block has changed, or if a block between two replayed blocks is missing.
 */
export async function startPrefixBoundModel(): Promise<PrefixBoundModel> {
  const bindingsBySignature = new Map<string, { prefix: string; previousSignature: string | undefined }>();
  const hasInvalidThinking = (request: MessagesRequest, signatures: string[]): boolean =>
    request.messages.some((message, messageIndex) =>
      getSignatures([message]).some((signature) => {
        const binding = bindingsBySignature.get(signature);
        const previousSignature = signatures[signatures.indexOf(signature) - 1];
        return (
          binding?.prefix !== serializePrefix(request, messageIndex) ||
          (previousSignature !== undefined && previousSignature !== binding.previousSignature)
        );
      }),
    );

  const server = createServer(async (incoming, response) => {
    const body = (await readJson(incoming)) as MessagesRequest;
    const signatures = getSignatures(body.messages);
    const isRejected = hasInvalidThinking(body, signatures);
    const signature = `signature${model.requests.push({ body, signatures, isRejected })}`;
    if (isRejected) {
      const error = { type: "invalid_request_error", message: "Invalid `signature` in `thinking` block" };
      response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
      return;
    }
    const prefix = serializePrefix(body, body.messages.length);
    bindingsBySignature.set(signature, { prefix, previousSignature: signatures.at(-1) });
    const reply = body.tools?.length ? model.replies.shift() : undefined;
    await reply?.waitUntil?.();
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(formatEventStream(body, signature, reply?.tool));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const model: PrefixBoundModel = {
    createProvider: (modelIds) => ({
      baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      api: "anthropic-messages",
      apiKey: "none",
      models: modelIds.map((id) => ({ id, reasoning: true, contextWindow: 200_000, maxTokens: 32_000 })),
    }),
    replies: [],
    requests: [],
    stop: () => server.close().closeAllConnections(),
  };
  return model;
}
