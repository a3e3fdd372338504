import { join } from "node:path";
import { CURRENT_HOST, REPOSITORY_ROOT } from "../../test/harness/hosts.ts";
import type { MockResponse } from "../../test/harness/mock-model.ts";
import { startRpc } from "../../test/harness/rpc.ts";
import type { Recording } from "./recording.ts";
import { type Prices, ReplayScorer } from "./scorer.ts";

export interface ReplayResult {
  scorer: ReplayScorer;
  meanTokens: number;
  lostPromptCount: number;
  overflowCount: number;
}

/** Relative to one uncached input token. */
const PRICES: Prices = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 };
/** Replaces a model's summary: about 1,500 tokens, and no facts. */
const PLACEHOLDER_SUMMARY = "This sentence takes the place of a summary. ".repeat(167);

/** Plays `recording` through a real pi 1.x, with or without the extension at its default settings. */
export async function replayRecording(
  recording: Recording,
  contextWindow: number,
  hasExtension: boolean,
): Promise<ReplayResult> {
  const pi = await startRpc(CURRENT_HOST, {
    contextWindow,
    modelFields: { cost: PRICES },
    files: { "recording.json": JSON.stringify(recording) },
    extensions: [join(import.meta.dirname, "recorded-tools.ts"), ...(hasExtension ? [REPOSITORY_ROOT] : [])],
  });
  const scorer = new ReplayScorer(PRICES);
  const pendingResponses: MockResponse[] = [];
  let overflowCount = 0;
  pi.model.fallback = (request) => {
    const tokens = scorer.countRequestTokens(request);
    if (tokens > contextWindow) {
      overflowCount++;
      return { status: 400, text: `prompt is too long: ${tokens} tokens > ${contextWindow} maximum` };
    }
    if (!request.tools?.length) return scorer.scoreSummaryRequest(request, { text: PLACEHOLDER_SUMMARY });
    const response = pendingResponses.shift() ?? {};
    const calls = (response.tools ?? []).map((call) => ({ ...call, result: recording.results[call.id ?? ""] }));
    const edits = calls.filter(({ name, result }) => name === "edit" && !result?.isError).map(({ args }) => args);
    const scoredResponse = scorer.scoreRequest(request, response, edits);
    for (const { result } of calls) scorer.addHistory(result?.text ?? "");
    return scoredResponse;
  };
  try {
    for (const { prompt, responses } of recording.runs) {
      scorer.addHistory(prompt);
      pendingResponses.push(...responses);
      await pi.prompt(prompt);
      if (pendingResponses.length > 0)
        throw new Error(`pi ended a run with ${pendingResponses.length} recorded responses left`);
      pi.events.length = 0;
    }
  } finally {
    await pi.stop();
  }
  return {
    scorer,
    meanTokens: scorer.promptTokens.reduce((sum, tokens) => sum + tokens) / scorer.promptTokens.length,
    lostPromptCount: recording.runs.filter(({ prompt }) => !scorer.isInLatestRequest(prompt.trim())).length,
    overflowCount,
  };
}
