import type { AgentMessage, AssistantMessage } from "../host/types.ts";
import { isAbortedOrFailed } from "../session/history.ts";
import { allocateProportionally, scaleTokensToTotal, sumBy, sumTokens } from "./allocation.ts";
import { EstimatorCalibration, OUTLIER_DEVIATIONS, sumFeatures } from "./calibration.ts";
import type { TokenEstimate } from "./estimate.ts";
import { createHiddenReasoningPart, type MessagePart } from "./parts.ts";
import type { FeatureVector } from "./text-features.ts";
import { type Residual, ThinkingRetention } from "./thinking-retention.ts";
import { getTokenizerProfiles } from "./tokenizer-profiles.ts";

export const getPromptTokens = ({ usage }: AssistantMessage): number =>
  (usage?.input ?? 0) + (usage?.cacheRead ?? 0) + (usage?.cacheWrite ?? 0);

export const getModelKey = ({ provider, model }: AssistantMessage): string => `${provider}/${model}`;

/** The distance from its estimate beyond which a measured count must include something else. */
interface Tolerance {
  factor: number;
  slackTokens: number;
}
/** Within a run, usually only tool results are added. Between runs, the prompt and the tools can change too. */
const WITHIN_RUN_TOLERANCE: Tolerance = { factor: 3, slackTokens: 60 };
const BETWEEN_RUNS_TOLERANCE: Tolerance = { factor: 1.7, slackTokens: 30 };

/** Two models whose counts differ by a smaller ratio share a tokenizer. */
const SAME_TOKENIZER_MARGIN = 0.05;
const MAX_TOKENIZER_FACTOR = 2;
/** The variance of a prompt's size that is not due to any part. */
const FRAMING_VARIANCE = 4 ** 2;
const PREFIX_CHANGE_VARIANCE = 1000 ** 2;
/** A smaller unexplained decrease of the prompt is treated as estimation error. */
const MIN_REMOVED_TOKENS = 200;

const isPlausible = (tokens: number, estimatedTokens: number, { factor, slackTokens }: Tolerance): boolean =>
  tokens > 0 && tokens <= estimatedTokens * factor + slackTokens && tokens >= estimatedTokens / factor - slackTokens;

/** The variance of an estimate of `tokens` that calibration cannot remove. */
const getNoiseVariance = ({ tokens, isOpaque }: Pick<MessagePart, "tokens" | "isOpaque">): number =>
  isOpaque ? (0.3 * tokens + 150) ** 2 : (0.03 * tokens) ** 2 + 0.2 * tokens + 1;

const isUserPart = ({ message }: MessagePart): boolean => message.role === "user";
const getFeatures = (parts: readonly MessagePart[]): FeatureVector => sumFeatures(parts.map(({ size }) => size));
const excludeParts = (parts: readonly MessagePart[], excludedParts: readonly MessagePart[]): MessagePart[] => [
  ...new Set(parts).difference(new Set(excludedParts)),
];

interface ModelState {
  calibration: EstimatorCalibration;
  retention: ThinkingRetention;
}

/** The size of the system prompt and the tool definitions, derived from a response's usage. */
export interface MeasuredPrefix {
  tokens: number;
  /** The error bound, which grows with the estimated messages in that response's prompt. */
  marginTokens: number;
}

/**
 * Derives a token count for each part from the provider's totals. A response's output count belongs to its parts, and
 * the growth of the prompt since the previous response belongs to the messages between them.
 */
export class TokenAttribution {
  /** The latest response with usage. Undefined before the first one, and after a compaction. */
  lastMeasuredResponse: AssistantMessage | undefined;
  /** The size of the context. Meaningful only if `lastMeasuredResponse` is set. */
  total = 0;
  /** Whether `total` is the usage of `lastMeasuredResponse`, with no estimate added. */
  exact = false;
  /** Whether earlier parts have changed since the request of `lastMeasuredResponse`. */
  hasPendingRevision = false;
  /** Whether the next request has another system prompt or other tools. */
  hasPrefixChanged = false;
  prefix: MeasuredPrefix | undefined;
  /** Growth of the prompt that no entry explains. */
  addedTokens = 0;
  /** Shrinkage of the prompt that no entry explains, and the response that last showed it. */
  removal: { tokens: number; response: AgentMessage } | undefined;
  private modelKey = "";
  /** Whether the output count of `lastMeasuredResponse` was too implausible to assign to its parts. */
  private isOutputUnassigned = false;
  /** The parts that were added after `lastMeasuredResponse`. */
  private pendingParts: MessagePart[] = [];
  /** The measured thinking since the latest user message, which the provider can still drop. */
  private turnThinking: MessagePart[] = [];
  /** The changes to earlier parts since `lastMeasuredResponse`. */
  private revisions: { timeMs: number; tokens: number }[] = [];
  private readonly models = new Map<string, ModelState>();
  private readonly getAllParts: () => MessagePart[];

  /** `getAllParts` includes compacted parts, because an undo can restore them. */
  constructor(getAllParts: () => MessagePart[]) {
    this.getAllParts = getAllParts;
  }

  private get model(): ModelState {
    return this.models.getOrInsertComputed(this.modelKey, (modelKey) => ({
      calibration: new EstimatorCalibration(getTokenizerProfiles(modelKey)),
      retention: new ThinkingRetention(),
    }));
  }

  /** The tokens of `size` for the session's model. */
  estimate(size: TokenEstimate): number {
    return this.model.calibration.estimate(size);
  }

  /** Sets the model to estimate for, until a response reports usage. */
  selectModel(modelKey: string): void {
    if (this.prefix || modelKey === this.modelKey) return;
    this.modelKey = modelKey;
    this.total += this.setEstimates(this.pendingParts);
  }

  /** Adds parts that no usage covers yet. */
  add(parts: readonly MessagePart[]): void {
    this.setEstimates(parts);
    this.pendingParts.push(...parts);
    this.total += sumTokens(parts);
    this.exact &&= parts.length === 0;
  }

  /** Records that earlier parts grew by `tokens` (shrank, if negative) at `timeMs`. */
  applyTokenDelta(tokens: number, timeMs: number): void {
    this.total = Math.max(0, this.total + tokens);
    this.revisions.push({ timeMs, tokens });
    this.hasPendingRevision = true;
    this.exact = false;
  }

  /** Starts again from `keptParts`, which are the whole conversation after a compaction. */
  resetBaseline(keptParts: readonly MessagePart[]): void {
    const keptSet = new Set(keptParts);
    this.lastMeasuredResponse = undefined;
    this.total = (this.prefix?.tokens ?? 0) + sumTokens(keptParts);
    this.exact = false;
    this.addedTokens = 0;
    this.removal = undefined;
    this.pendingParts = this.pendingParts.filter((part) => keptSet.has(part));
    this.turnThinking = this.turnThinking.filter((part) => keptSet.has(part));
    this.revisions = [];
  }

  /** Assigns the usage of `response` to the parts before it and to `parts`, its own. Returns its final parts. */
  applyResponse(response: AssistantMessage, parts: MessagePart[]): MessagePart[] {
    const isFailed = isAbortedOrFailed(response);
    if (!isFailed) this.selectModel(getModelKey(response));
    // A request that had already been sent does not reflect a later revision.
    const laterRevisions = this.revisions.filter(({ timeMs }) => timeMs > response.timestamp);
    const promptTokens = getPromptTokens(response) + sumTokens(laterRevisions);
    const hasUsage = getPromptTokens(response) > 0 && promptTokens > 0;
    // A failed response can report partial usage.
    if (!hasUsage || (isFailed && !this.canAssignGrowth(response, promptTokens - this.total))) {
      this.add(parts);
      return parts;
    }
    this.attributePrompt(response, promptTokens);
    const outputTokens = isFailed ? 0 : (response.usage.output ?? 0);
    const outputParts = this.attributeOutput(response, parts, outputTokens);
    this.lastMeasuredResponse = response;
    this.total = promptTokens + outputTokens;
    this.hasPendingRevision = laterRevisions.length > 0;
    this.exact = !this.hasPendingRevision;
    this.hasPrefixChanged = false;
    this.isOutputUnassigned = sumTokens(outputParts) !== outputTokens;
    this.pendingParts = [];
    this.revisions = [];
    this.turnThinking.push(...outputParts.filter(({ kind }) => kind === "thinking"));
    return outputParts;
  }

  /** Returns the change of the parts' sum. */
  private setEstimates(parts: readonly MessagePart[]): number {
    const previousTokens = sumTokens(parts);
    for (const part of parts) if (!part.pruned) part.tokens = this.estimate(part.size);
    return sumTokens(parts) - previousTokens;
  }

  private getVariance(parts: readonly MessagePart[]): number {
    return FRAMING_VARIANCE + sumBy(parts, getNoiseVariance) + this.model.calibration.getVariance(getFeatures(parts));
  }

  /** Whether the pending parts alone can explain a prompt that exceeds its estimate by `residualTokens`. */
  private canAssignGrowth(response: AssistantMessage, residualTokens: number): boolean {
    const parts = this.pendingParts;
    const isComparable =
      this.lastMeasuredResponse !== undefined &&
      getModelKey(response) === this.modelKey &&
      !(this.hasPrefixChanged || this.hasPendingRevision || this.isOutputUnassigned);
    const isBetweenRuns = parts.some(isUserPart) && !parts.some(({ isOpaque }) => isOpaque);
    const tolerance = isBetweenRuns ? BETWEEN_RUNS_TOLERANCE : WITHIN_RUN_TOLERANCE;
    return (
      isComparable && parts.length > 0 && isPlausible(sumTokens(parts) + residualTokens, sumTokens(parts), tolerance)
    );
  }

  private attributePrompt(response: AssistantMessage, promptTokens: number): void {
    const isSameModel = getModelKey(response) === this.modelKey;
    const droppedTokens = this.prefix && isSameModel ? this.dropThinking(promptTokens - this.total) : 0;
    const residualTokens = promptTokens - this.total;
    const marginTokens = OUTLIER_DEVIATIONS * Math.sqrt(this.getVariance(this.pendingParts));
    if (!isSameModel) this.changeModel(getModelKey(response), promptTokens);
    else if (!this.prefix || !this.lastMeasuredResponse)
      this.prefix = { tokens: Math.max(0, (this.prefix?.tokens ?? 0) + residualTokens), marginTokens };
    else if (this.hasPrefixChanged) this.prefix.tokens = Math.max(0, this.prefix.tokens + residualTokens);
    else {
      const assignedTokens = this.canAssignGrowth(response, residualTokens)
        ? this.assignGrowth(residualTokens, marginTokens, droppedTokens > 0)
        : 0;
      this.recordUnexplainedTokens(response, residualTokens - assignedTokens, marginTokens);
    }
  }

  /** Assigns `residualTokens` to the pending parts. Returns the tokens that were assigned. */
  private assignGrowth(residualTokens: number, marginTokens: number, hasDroppedThinking: boolean): number {
    const parts = this.pendingParts;
    // Across responses without usage, anything can have changed, so a larger outlier gets less weight.
    const spansResponses = parts.some(({ message }) => message.role === "assistant");
    const isOutlier = spansResponses && Math.abs(residualTokens) > marginTokens;
    const assignedTokens = isOutlier ? Math.round(marginTokens ** 2 / residualTokens) : residualTokens;
    this.assignTotal(sumTokens(parts) + assignedTokens, parts);
    // Of several messages, such as parallel results, only the sum is measured.
    const isSingleMessage = parts.every(({ message }) => message === parts[0]?.message);
    for (const part of parts) part.measured = isSingleMessage && !hasDroppedThinking;
    return assignedTokens;
  }

  /** Calibrates on `parts`, then corrects each in proportion to its variance, so that their sum is `totalTokens`. */
  private assignTotal(totalTokens: number, parts: readonly MessagePart[]): void {
    const variances = parts.map(getNoiseVariance);
    const noiseVariance = FRAMING_VARIANCE + sumBy(variances, (variance) => variance);
    this.model.calibration.addSample(getFeatures(parts), totalTokens - sumTokens(parts), noiseVariance);
    this.setEstimates(parts);
    const corrections = allocateProportionally(totalTokens - sumTokens(parts), variances);
    for (const [index, part] of parts.entries()) {
      part.tokens = Math.max(0, part.tokens + (corrections[index] ?? 0));
      part.isGroupMeasured = true;
    }
    scaleTokensToTotal(totalTokens, parts);
  }

  /** Sets the thinking that the provider has dropped to 0 tokens, and returns the tokens that it had. */
  private dropThinking(residualTokens: number): number {
    const parts = [...this.turnThinking, ...this.pendingParts];
    const turnIndex = parts.findLastIndex(isUserPart) + 1;
    const getThinking = (start: number, end?: number): MessagePart[] =>
      parts.slice(start, end).filter(({ kind, tokens }) => kind === "thinking" && tokens > 0);
    const changeVariance =
      (this.hasPrefixChanged ? PREFIX_CHANGE_VARIANCE : 0) +
      sumBy(this.revisions, ({ tokens }) => getNoiseVariance({ tokens: Math.abs(tokens), isOpaque: false }));
    const getResidual = (droppedParts: readonly MessagePart[]): Residual => ({
      tokens: residualTokens + sumTokens(droppedParts),
      variance:
        changeVariance +
        this.getVariance(excludeParts(this.pendingParts, droppedParts)) +
        // Only the sum of a response is measured, so the count of its thinking is slightly uncertain.
        sumBy(droppedParts, ({ tokens }) => FRAMING_VARIANCE + getNoiseVariance({ tokens, isOpaque: false })),
    });
    const droppedParts = this.model.retention.inferDroppedParts(
      getThinking(0, turnIndex),
      getThinking(turnIndex),
      getResidual,
    );
    const droppedTokens = sumTokens(droppedParts);
    for (const part of droppedParts) Object.assign(part, { tokens: 0, measured: false });
    this.total = Math.max(0, this.total - droppedTokens);
    if (droppedTokens > 0) this.pendingParts = excludeParts(this.pendingParts, droppedParts);
    this.turnThinking = getThinking(turnIndex);
    return droppedTokens;
  }

  /** Growth first cancels an earlier removal, and shrinkage first cancels earlier growth. */
  private recordUnexplainedTokens(response: AssistantMessage, tokens: number, marginTokens: number): void {
    if (tokens < 0 && -tokens < marginTokens + MIN_REMOVED_TOKENS) return;
    const netTokens = this.addedTokens - (this.removal?.tokens ?? 0) + tokens;
    this.addedTokens = Math.max(0, netTokens);
    const removalResponse = tokens < 0 ? response : this.removal?.response;
    this.removal = netTokens < 0 && removalResponse ? { tokens: -netTokens, response: removalResponse } : undefined;
  }

  /** Rescales all counts if the new model has another tokenizer. */
  private changeModel(modelKey: string, promptTokens: number): void {
    this.modelKey = modelKey;
    this.turnThinking = [];
    const factor = promptTokens / this.total;
    if (Math.abs(factor - 1) < SAME_TOKENIZER_MARGIN || Math.max(factor, 1 / factor) >= MAX_TOKENIZER_FACTOR) return;
    const counts = this.getAllParts().flatMap((part) => (part.pruned ? [part, part.pruned.original] : part));
    for (const count of counts) Object.assign(count, { tokens: Math.round(count.tokens * factor), measured: false });
    if (this.prefix) this.prefix.tokens = Math.round(this.prefix.tokens * factor);
  }

  private attributeOutput(
    response: AssistantMessage,
    visibleParts: MessagePart[],
    outputTokens: number,
  ): MessagePart[] {
    this.setEstimates(visibleParts);
    if (outputTokens <= 0) return visibleParts;
    const hasReasoning =
      (response.usage as { reasoning?: number }).reasoning || outputTokens > 2 * sumTokens(visibleParts) + 100;
    const parts =
      hasReasoning && !visibleParts.some(({ kind }) => kind === "thinking")
        ? [createHiddenReasoningPart(response), ...visibleParts]
        : visibleParts;
    if (parts.some(({ isOpaque }) => isOpaque) || isPlausible(outputTokens, sumTokens(parts), WITHIN_RUN_TOLERANCE)) {
      this.assignTotal(outputTokens, parts);
      for (const part of parts) part.measured = true;
    }
    return parts;
  }
}
