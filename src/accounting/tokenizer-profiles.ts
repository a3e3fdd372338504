import { createFeatureVector, type FeatureCounts, type FeatureVector } from "./text-features.ts";

/** What is known about a model family's token counts before the session has measured any. */
export interface TokenizerProfile {
  /** The tokens for one unit of each feature. */
  weights: FeatureVector;
  /** The relative standard deviation of a factor common to all text weights. Small if the tokenizer is known. */
  scaleDeviation: number;
  /** Multiplies the standard deviations of the single weights. Small if they were fitted to the provider's usage. */
  uncertainty: number;
}

const O200K_WEIGHTS: FeatureCounts = {
  word: 1,
  wordContinuation: 1,
  number: 1,
  punctuation: 1,
  whitespace: 1,
  hanOrKana: 1,
  hangul: 1,
  otherNonAscii: 1,
  message: 4,
  result: 10,
  call: 12,
  argument: 4,
  toolDefinition: 10,
};

const createProfile = (scaleDeviation: number, uncertainty: number, weights: FeatureCounts): TokenizerProfile => ({
  weights: createFeatureVector({ ...O200K_WEIGHTS, ...weights }),
  scaleDeviation,
  uncertainty,
});

/** Fitted to the usage of a Claude Sonnet 4.5 session; the non-ASCII weights, to the published Claude 2 tokenizer. */
export const CLAUDE_PROFILE: TokenizerProfile = createProfile(0.12, 0.3, {
  word: 1.13,
  wordContinuation: 1.2,
  number: 1.22,
  punctuation: 0.95,
  whitespace: 0.8,
  hanOrKana: 1.25,
  hangul: 1.75,
  otherNonAscii: 1.6,
  mergedPunctuation: 0.65,
  mergedNewline: 1.17,
  message: 2,
  result: 12,
  error: 8,
  call: 34,
  argument: 15,
  toolDefinition: 20,
});

/** GPT and GLM are fitted to the usage of a session; the others, to their published tokenizers. */
const PROFILES_BY_MODEL_PATTERN: readonly [RegExp, TokenizerProfile][] = [
  [/claude|opus|sonnet|haiku|fable|mythos/i, CLAUDE_PROFILE],
  [/gpt|codex|\bo\d\b/i, createProfile(0.01, 0.2, { jsonEscape: 0.5, message: 3, result: 10.4, argument: 3 })],
  [/glm/i, createProfile(0.01, 0.3, { hangul: 1.35, message: 2, result: 3.6, call: 4, argument: 5 })],
  [
    /gemini|gemma/i,
    createProfile(0.05, 0.7, { hanOrKana: 0.75, extraDigit: 0.9, mergedPunctuation: 0.75, mergedNewline: 0.5 }),
  ],
  [/qwen/i, createProfile(0.05, 0.7, { wordContinuation: 1.1, hangul: 1.1, otherNonAscii: 1.3, extraDigit: 1 })],
  [
    /deepseek/i,
    createProfile(0.05, 0.7, { word: 1.08, wordContinuation: 1.1, hanOrKana: 0.8, hangul: 1.15, otherNonAscii: 1.2 }),
  ],
];

/** Near the mean of the known families. */
const DEFAULT_PROFILE = createProfile(0.15, 1, {
  word: 1.05,
  hangul: 1.2,
  otherNonAscii: 1.2,
  extraDigit: 0.3,
  mergedPunctuation: 0.2,
  mergedNewline: 0.4,
  result: 8,
  call: 20,
  argument: 7,
});

/**
 * The profiles that the model may have: its family's, or all of them if its id names no family. `modelKey` is
 * `provider/id`. The provider is ignored, because a gateway serves many families.
 */
export function getTokenizerProfiles(modelKey: string): TokenizerProfile[] {
  const modelId = modelKey.slice(modelKey.indexOf("/") + 1);
  const familyProfile = PROFILES_BY_MODEL_PATTERN.find(([pattern]) => pattern.test(modelId))?.[1];
  return familyProfile
    ? [familyProfile]
    : [DEFAULT_PROFILE, ...PROFILES_BY_MODEL_PATTERN.map(([, profile]) => profile)];
}
