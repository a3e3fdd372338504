import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { AssistantMessage } from "../host/types.ts";

/** One request, in memory only. Headers are never read. */
export interface RecordedRequest {
  /** The payload in our hook, which a later extension can still replace; or the bytes that were then sent. */
  body: { payload: unknown } | { wire: Buffer[] };
  sentAt: number;
  /** The timestamp of its response, once there is one. */
  answeredBy?: number;
}

interface HttpEvent {
  request: { origin: string | URL; method: string };
  chunk?: Uint8Array | string;
}

/** pi's HTTP client publishes request bodies on these channels, so it needs no patch. */
const [CHUNK_SENT_CHANNEL, BODY_SENT_CHANNEL] = ["undici:request:bodyChunkSent", "undici:request:bodySent"];

const COMPARISON_BLOCK_BYTES = 64 * 1024;

/** False for a compressed body, and for one that only continues a thread stored on Anthropic's server. */
const isFullJsonRequest = (body: Buffer): boolean =>
  body.toString("latin1", 0, 1) === "{" && !body.subarray(-512).includes('"previous_message_id":');

/** Keeps references to the last two requests. They are parsed only when the user inspects them. */
export class RequestRecorder {
  latest: RecordedRequest | undefined;
  previous: RecordedRequest | undefined;
  private prefixKey: string | undefined;
  private isPrefixChangePending = false;
  /** For each response of this process, by timestamp: whether its request changed the prefix. */
  private readonly prefixChangesByResponse = new Map<number, boolean>();
  private unsubscribe: (() => void) | undefined;

  /** `prefixKey` identifies the prompt and the tools. `baseUrl` is the request's destination. */
  record(payload: unknown, prefixKey: string, baseUrl: string | undefined): void {
    this.previous = this.latest;
    this.latest = { body: { payload }, sentAt: Date.now() };
    this.isPrefixChangePending ||= this.prefixKey !== undefined && prefixKey !== this.prefixKey;
    this.prefixKey = prefixKey;
    if (baseUrl && URL.canParse(baseUrl)) this.captureBody(this.latest, new URL(baseUrl).origin);
  }

  recordResponse(response: AssistantMessage): void {
    this.stopListening();
    if (this.latest) this.latest.answeredBy ??= response.timestamp;
    this.prefixChangesByResponse.set(response.timestamp, this.isPrefixChangePending);
    // A failed response measures nothing, so the change stays pending.
    this.isPrefixChangePending &&= response.stopReason === "error" || response.stopReason === "aborted";
  }

  hasReceived(response: AssistantMessage | undefined): boolean {
    return response !== undefined && this.prefixChangesByResponse.has(response.timestamp);
  }

  hasPrefixChanged(response: AssistantMessage): boolean {
    return this.prefixChangesByResponse.get(response.timestamp) ?? false;
  }

  /** Undefined unless it is one of the last two requests. */
  findRequest(response: AssistantMessage | undefined): RecordedRequest | undefined {
    return response && [this.latest, this.previous].find((request) => request?.answeredBy === response.timestamp);
  }

  stopListening(): void {
    this.unsubscribe?.();
    this.unsubscribe = undefined;
  }

  /** A request mostly repeats the previous one, so the two share the buffer of their common prefix. */
  private storeBody(recorded: RecordedRequest, body: Buffer): void {
    recorded.body = { wire: [body] };
    const [previousBody] = this.previous && "wire" in this.previous.body ? this.previous.body.wire : [];
    if (!this.previous || !previousBody) return;
    const isBlockEqual = (start: number, end = start + COMPARISON_BLOCK_BYTES): boolean =>
      end <= previousBody.length && previousBody.subarray(start, end).equals(body.subarray(start, end));
    let sharedLength = 0;
    while (isBlockEqual(sharedLength)) sharedLength += COMPARISON_BLOCK_BYTES;
    if (sharedLength > previousBody.length / 2)
      this.previous.body = { wire: [body.subarray(0, sharedLength), Buffer.from(previousBody.subarray(sharedLength))] };
  }

  private captureBody(recorded: RecordedRequest, origin: string): void {
    this.stopListening();
    const chunks: Uint8Array[] = [];
    let modelRequest: HttpEvent["request"] | undefined;
    const handleChunk = (event: unknown): void => {
      const { request, chunk = "" } = event as HttpEvent;
      if (request.method === "POST" && String(request.origin).replace(/\/$/, "") === origin) modelRequest ??= request;
      if (request === modelRequest) chunks.push(typeof chunk === "string" ? Buffer.from(chunk) : chunk);
    };
    const handleBodySent = (event: unknown): void => {
      if ((event as HttpEvent).request !== modelRequest) return;
      this.stopListening();
      const singleChunk = chunks.length === 1 ? chunks[0] : undefined;
      const body = singleChunk
        ? Buffer.from(singleChunk.buffer, singleChunk.byteOffset, singleChunk.length)
        : Buffer.concat(chunks);
      if (isFullJsonRequest(body)) this.storeBody(recorded, body);
    };
    subscribe(CHUNK_SENT_CHANNEL, handleChunk);
    subscribe(BODY_SENT_CHANNEL, handleBodySent);
    this.unsubscribe = () => {
      unsubscribe(CHUNK_SENT_CHANNEL, handleChunk);
      unsubscribe(BODY_SENT_CHANNEL, handleBodySent);
    };
  }
}
