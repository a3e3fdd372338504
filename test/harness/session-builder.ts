import type { MockToolCall } from "./mock-model.ts";
import { MODEL_ID } from "./test-environment.ts";

export interface ToolExchange extends MockToolCall {
  result: string;
  isError?: boolean;
}

export interface ResponseOptions {
  thinking?: string;
  /** Fields of the response to replace, such as its usage or stop reason. */
  with?: object;
}

export type SessionEntryFixture = { type: string; id: string; parentId: string | null; timestamp: string } & Record<
  string,
  unknown
>;

/** The sample provider's tokenizer. It is independent of the extension's estimator, which tests compare with it. */
export const countSampleTokens = (text: string): number =>
  Math.ceil((text.match(/\w{1,7}|[^\w\s]{1,2}|\n/g) ?? []).length * 1.1);

export const [SAMPLE_PREFIX_TOKENS, SAMPLE_OVERHEAD_TOKENS] = [1700, { message: 4, call: 45, result: 12 }];

const START_MS = Date.UTC(2026, 0, 5, 9);

/** Builds a session's entries, with the usage that a provider with a prompt cache would report. */
export class SessionBuilder {
  readonly entries: SessionEntryFixture[] = [];
  /** The size of the next prompt. */
  tokens: number = SAMPLE_PREFIX_TOKENS;
  private cachedTokens = 0;
  private clockMs = START_MS;

  entry(type: string, fields: object): SessionEntryFixture {
    const [id, parentId] = [this.entries.length.toString(16).padStart(8, "0"), this.entries.at(-1)?.id ?? null];
    const entry = { type, id, parentId, timestamp: new Date(++this.clockMs).toISOString(), ...fields };
    this.entries.push(entry);
    return entry;
  }

  message(fields: object, tokens: number): this {
    this.clockMs += 4000;
    this.entry("message", { message: { timestamp: this.clockMs, ...fields } });
    this.tokens += tokens;
    return this;
  }

  addUserMessage(text: string): this {
    return this.message(
      { role: "user", content: [{ type: "text", text }] },
      countSampleTokens(text) + SAMPLE_OVERHEAD_TOKENS.message,
    );
  }

  /** A response, and the results of its calls. */
  addResponse(
    text: string,
    exchanges: readonly ToolExchange[] = [],
    { thinking, with: overrides }: ResponseOptions = {},
  ): this {
    const calls = exchanges.map(({ name, args }, index) => ({
      type: "toolCall",
      id: `call_${this.entries.length}_${index}`,
      name,
      arguments: args,
    }));
    const content = [
      ...(thinking ? [{ type: "thinking", thinking }] : []),
      ...(text ? [{ type: "text", text }] : []),
      ...calls,
    ];
    const argumentText = exchanges.map(({ args }) => JSON.stringify(args).replaceAll("\\n", "\n")).join("");
    const output =
      countSampleTokens(`${thinking ?? ""} ${text} ${argumentText}`) +
      SAMPLE_OVERHEAD_TOKENS.message +
      SAMPLE_OVERHEAD_TOKENS.call * calls.length;
    const [cacheRead, cacheWrite] = [
      Math.min(this.cachedTokens, this.tokens),
      Math.max(0, this.tokens - this.cachedTokens),
    ];
    const cost = { input: 0, output: output * 15e-6, cacheRead: cacheRead * 0.3e-6, cacheWrite: cacheWrite * 3.75e-6 };
    const usage = {
      input: 0,
      output,
      cacheRead,
      cacheWrite,
      totalTokens: this.tokens + output,
      cost: { ...cost, total: cost.output + cost.cacheRead + cost.cacheWrite },
    };
    const origin = { api: "openai-completions", provider: "scripted", model: MODEL_ID };
    this.cachedTokens = this.tokens;
    this.message(
      { role: "assistant", content, ...origin, usage, stopReason: calls.length > 0 ? "toolUse" : "stop", ...overrides },
      output,
    );
    for (const [index, { name, result, isError = false }] of exchanges.entries())
      this.message(
        {
          role: "toolResult",
          toolCallId: calls[index]?.id,
          toolName: name,
          content: [{ type: "text", text: result }],
          isError,
        },
        countSampleTokens(result) + SAMPLE_OVERHEAD_TOKENS.result,
      );
    return this;
  }

  /** Advances the clock and expires the prompt cache. */
  idle(minutes: number): this {
    this.clockMs += minutes * 60_000;
    this.cachedTokens = 0;
    return this;
  }
}
