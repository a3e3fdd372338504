import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readBody } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export interface MockToolCall {
  name: string;
  args: unknown;
  /** Unique by default. */
  id?: string;
}

export interface MockResponse {
  text?: string;
  thinking?: string;
  tools?: MockToolCall[];
  /** By default a quarter of the request's length. 0 reports no usage at all. */
  promptTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  delayMs?: number;
  /** Responds with this HTTP status, and `text` as the error message. */
  status?: number;
}

export interface WireMessage {
  role: string;
  content?: string | { text?: string }[] | null;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

export interface ModelRequest {
  messages: WireMessage[];
  tools?: { function: { name: string } }[];
}

export interface MockModel {
  port: number;
  /** A queue of responses; each request consumes one. */
  replies: MockResponse[];
  /** Used while `replies` is empty. */
  fallback: (request: ModelRequest) => MockResponse;
  /** The latest requests, oldest first. */
  requests: ModelRequest[];
  requestCount: number;
  close(): void;
}

/** Bounds memory use in long runs. */
const MAX_RETAINED_REQUESTS = 100;

export const getMessageText = ({ content }: WireMessage): string =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

/** The prompt tokens that the mock model reports by default. */
export const estimateRequestTokens = ({ messages, tools }: ModelRequest): number =>
  Math.ceil(JSON.stringify([messages, tools ?? []]).length / 4);

function createEventStream(reply: MockResponse, request: ModelRequest, requestNumber: number): string {
  const calls = reply.tools?.map(({ name, args, id }, index) => ({
    index,
    id: id ?? `call_${process.pid}_${requestNumber}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const delta = {
    reasoning_content: reply.thinking,
    content: reply.text ?? (calls ? undefined : "done"),
    tool_calls: calls,
  };
  const promptTokens = reply.promptTokens ?? estimateRequestTokens(request);
  const outputTokens = promptTokens === 0 ? 0 : (reply.outputTokens ?? Math.ceil(JSON.stringify(delta).length / 4));
  const usage = {
    prompt_tokens: promptTokens,
    completion_tokens: outputTokens,
    total_tokens: promptTokens + outputTokens,
    prompt_tokens_details: { cached_tokens: reply.cachedTokens ?? 0 },
  };
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    { choices: [{ index: 0, delta: {}, finish_reason: calls ? "tool_calls" : "stop" }], usage },
  ];
  return `${chunks.map((chunk) => `data: ${JSON.stringify({ id: "scripted", ...chunk })}\n\n`).join("")}data: [DONE]\n\n`;
}

let totalRequestCount = 0;

/** An OpenAI-style chat endpoint on loopback with scripted responses. */
export async function startMockModel(): Promise<MockModel> {
  const server = createServer(async (httpRequest, response) => {
    const body = await readBody(httpRequest).catch(() => "");
    if (!body) return;
    const request: ModelRequest = JSON.parse(body);
    model.requestCount++;
    if (model.requests.push(request) > MAX_RETAINED_REQUESTS) model.requests.shift();
    const reply = model.replies.shift() ?? model.fallback(request);
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
    response.writeHead(reply.status ?? 200, {
      "content-type": reply.status ? "application/json" : "text/event-stream",
    });
    response.end(
      reply.status
        ? JSON.stringify({ error: { message: reply.text } })
        : createEventStream(reply, request, ++totalRequestCount),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const model: MockModel = {
    port: (server.address() as AddressInfo).port,
    replies: [],
    fallback: () => ({}),
    requests: [],
    requestCount: 0,
    close: () => server.close().closeAllConnections(),
  };
  return model;
}
