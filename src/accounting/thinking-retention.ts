import type { MessagePart } from "./parts.ts";

/** When a provider stops counting thinking in the prompt. */
type RetentionPolicy = "never" | "atUserMessage" | "immediately";

/** The negative log of each policy's prior probability, relative to the most common one. */
const INITIAL_PENALTIES: Readonly<Record<RetentionPolicy, number>> = { never: 0, atUserMessage: 0.5, immediately: 2 };
/** Bounds the accumulated evidence, so that one clear observation can overrule it. */
const MAX_PENALTY = 4;
/** Of the Student's t-distribution that models residuals. Its heavy tails allow for a poor estimate. */
const DEGREES_OF_FREEDOM = 4;

/** The part of a prompt's token count that its estimate does not explain. */
export interface Residual {
  tokens: number;
  variance: number;
}

const getNegativeLogLikelihood = ({ tokens, variance }: Residual): number =>
  (Math.log(variance) + (DEGREES_OF_FREEDOM + 1) * Math.log1p(tokens ** 2 / (DEGREES_OF_FREEDOM * variance))) / 2;

/** Infers from one model's prompt sizes which thinking its provider has dropped. */
export class ThinkingRetention {
  private readonly penalties = { ...INITIAL_PENALTIES };

  /**
   * Returns the thinking that the most probable policy drops. `turnThinking` is in the latest user turn, and
   * `earlierThinking` is before it. `getResidual` gives the prompt's residual if its argument was dropped.
   */
  inferDroppedParts(
    earlierThinking: readonly MessagePart[],
    turnThinking: readonly MessagePart[],
    getResidual: (droppedParts: readonly MessagePart[]) => Residual,
  ): readonly MessagePart[] {
    if (earlierThinking.length + turnThinking.length === 0) return [];
    const candidates: [RetentionPolicy, readonly MessagePart[]][] = [
      ["never", []],
      ["atUserMessage", earlierThinking],
      ["immediately", [...earlierThinking, ...turnThinking]],
    ];
    const hypotheses = candidates.map(([policy, parts]) => ({
      policy,
      parts,
      penalty: this.penalties[policy] + getNegativeLogLikelihood(getResidual(parts)),
    }));
    const best = hypotheses.reduce((min, hypothesis) => (hypothesis.penalty < min.penalty ? hypothesis : min));
    for (const { policy, penalty } of hypotheses)
      this.penalties[policy] = Math.min(MAX_PENALTY, penalty - best.penalty);
    return best.parts;
  }
}
