import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { formatArguments } from "../../src/session/tool-calls.ts";
import {
  getMessageText,
  type MockResponse,
  type ModelRequest,
  type WireMessage,
} from "../../test/harness/mock-model.ts";

export interface Prices {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

interface ScoredMessage {
  text: string;
  tokens: number;
}

const MESSAGE_OVERHEAD_TOKENS = 4;
const MIN_QUOTED_LINE_LENGTH = 12;
/** Identifiers and file names of at least 8 characters that are not plain words. */
const NAME_PATTERN = /\b(?=[\w.-]{8})[A-Za-z_][\w-]*?(?:[a-z][A-Z]|_|\.(?=[a-z]{1,4}\b))\w*/g;

const countText = (text: string): number => countTokens(text, { disallowedSpecial: new Set() });
const formatCalls = ({ tools = [] }: MockResponse): string => tools.map(({ args }) => formatArguments(args)).join("\n");

function listQuotedLines(args: unknown): string[] {
  const { edits = [args] } = args as { edits?: unknown };
  const oldTexts = [edits].flat().map((edit) => String((edit as { oldText?: unknown } | null)?.oldText ?? ""));
  return oldTexts
    .flatMap((text) => text.split("\n").map((line) => line.trim()))
    .filter((line) => line.length >= MIN_QUOTED_LINE_LENGTH);
}

/** Counts the tokens of each request, simulates a prefix cache, and finds what a response used but was not sent. */
export class ReplayScorer {
  readonly promptTokens: number[] = [];
  cost = 0;
  summaryRequestCount = 0;
  editMissCount = 0;
  nameMissCount = 0;
  private readonly prices: Prices;
  private readonly messagesByJson = new Map<string, ScoredMessage>();
  private previousMessages: ScoredMessage[] = [];
  private readonly historyTexts: string[] = [];
  private readonly historyNames = new Set<string>();

  constructor(prices: Prices) {
    this.prices = prices;
  }

  isInLatestRequest(text: string): boolean {
    return this.previousMessages.some((message) => message.text.includes(text));
  }

  /** Records text that the unabridged history contains from now on. */
  addHistory(text: string): void {
    this.historyTexts.push(text);
    for (const name of text.match(NAME_PATTERN) ?? []) this.historyNames.add(name);
  }

  countRequestTokens(request: ModelRequest): number {
    return this.parseRequest(request).reduce((sum, { tokens }) => sum + tokens, 0);
  }

  /** Returns `response` with its usage. A request for a summary is billed without a cache. */
  scoreSummaryRequest(request: ModelRequest, response: MockResponse): MockResponse {
    const usage = { promptTokens: this.countRequestTokens(request), outputTokens: countText(response.text ?? "") };
    this.summaryRequestCount++;
    this.cost += usage.promptTokens * this.prices.input + usage.outputTokens * this.prices.output;
    return { ...response, ...usage };
  }

  /** Returns `response` with its usage. `successfulEdits` are the arguments of its edits that succeeded. */
  scoreRequest(request: ModelRequest, response: MockResponse, successfulEdits: readonly unknown[]): MockResponse {
    const messages = this.parseRequest(request);
    const changeIndex = messages.findIndex((message, index) => message !== this.previousMessages[index]);
    const promptTokens = this.countRequestTokens(request);
    const cachedTokens = messages
      .slice(0, changeIndex < 0 ? undefined : changeIndex)
      .reduce((sum, { tokens }) => sum + tokens, 0);
    const prose = `${response.thinking ?? ""}\n${response.text ?? ""}`;
    const callText = (response.tools ?? []).map(({ name, args }) => name + JSON.stringify(args)).join("\n");
    const outputTokens = MESSAGE_OVERHEAD_TOKENS + countText(`${prose}\n${callText}`);
    const { cacheRead, cacheWrite, output } = this.prices;
    this.cost += cachedTokens * cacheRead + (promptTokens - cachedTokens) * cacheWrite + outputTokens * output;
    this.promptTokens.push(promptTokens);
    this.previousMessages = messages;

    const isLineMissing = (line: string): boolean =>
      !this.isInLatestRequest(line) && this.historyTexts.some((text) => text.includes(line));
    this.editMissCount += successfulEdits.filter((args) => listQuotedLines(args).some(isLineMissing)).length;
    const names = new Set(
      formatCalls(response)
        .replace(/^[\w.]+:/gm, "")
        .match(NAME_PATTERN),
    ).intersection(this.historyNames);
    this.nameMissCount += [...names].filter((name) => !this.isInLatestRequest(name)).length;
    this.addHistory(`${prose}\n${formatCalls(response)}`);
    return { ...response, promptTokens, cachedTokens, outputTokens };
  }

  private parseRequest({ tools, messages }: ModelRequest): ScoredMessage[] {
    return [{ role: "tools", content: JSON.stringify(tools ?? []) }, ...messages].map((message: WireMessage) =>
      this.messagesByJson.getOrInsertComputed(JSON.stringify(message), () => {
        const calls = (message.tool_calls ?? []).map((call) => call.function);
        const prose = `${(message as { reasoning_content?: string }).reasoning_content ?? ""}\n${getMessageText(message)}`;
        return {
          text: [prose, ...calls.map((call) => formatArguments(JSON.parse(call.arguments)))].join("\n"),
          tokens:
            MESSAGE_OVERHEAD_TOKENS + countText([prose, ...calls.map((call) => call.name + call.arguments)].join("\n")),
        };
      }),
    );
  }
}
