import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findLongestToken, hasToken } from "./vocabulary.ts";

export const VOCABULARY_PATH: string = join(import.meta.dirname, "../../assets/o200k-vocabulary.bin");

/**
 * The counts that a token count is a weighted sum of. The first eight add up to the o200k_base count of a text. The
 * next four cost nothing in o200k_base, but do in other tokenizers. The rest count the provider's markup.
 */
const FEATURE_NAMES = [
  "word",
  "wordContinuation",
  "number",
  "punctuation",
  "whitespace",
  "hanOrKana",
  "hangul",
  "otherNonAscii",
  "extraDigit",
  "mergedPunctuation",
  "mergedNewline",
  "jsonEscape",
  "message",
  "result",
  "error",
  "call",
  "argument",
  "toolDefinition",
] as const;

export const TEXT_FEATURE_COUNT: number = FEATURE_NAMES.indexOf("message");

export type FeatureCounts = Partial<Record<(typeof FEATURE_NAMES)[number], number>>;
/** One value for each of `FEATURE_NAMES`. */
export type FeatureVector = number[];

export const createFeatureVector = (values: FeatureCounts): FeatureVector =>
  FEATURE_NAMES.map((name) => values[name] ?? 0);

export const addFeatures = (a: FeatureVector, b: FeatureVector): FeatureVector =>
  a.map((value, index) => value + (b[index] as number));

export function dotProduct(a: FeatureVector, b: FeatureVector): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}

const [LOWER, UPPER, DIGIT, SPACE, NEWLINE, PUNCTUATION, END] = [1, 2, 3, 4, 5, 6, 7];
const CLASS_PATTERNS = [/[a-z]/, /[A-Z]/, /\d/, /[^\S\r\n]/, /[\r\n]/];
/** Filled by `classifyCode` on demand. */
const classByCode = new Uint8Array(0x10000);

function classifyCode(code: number): number {
  const character = String.fromCharCode(code);
  const letterClass = character === character.toLowerCase() ? LOWER : UPPER;
  classByCode[code] =
    code >= 128 && /[\p{L}\p{M}]/u.test(character)
      ? letterClass
      : CLASS_PATTERNS.findIndex((pattern) => pattern.test(character)) + 1 || PUNCTUATION;
  return classByCode[code];
}

function getClass(text: string, index: number): number {
  if (index >= text.length) return END;
  const code = text.charCodeAt(index);
  return classByCode[code] || classifyCode(code);
}

function skipClass(text: string, start: number, characterClass: number): number {
  let end = start;
  while (getClass(text, end) === characterClass) end++;
  return end;
}

/** The end of the piece that starts at `start`, by o200k_base's pre-tokenization. No token spans two pieces. */
function findPieceEnd(text: string, start: number): number {
  const first = getClass(text, start);
  const second = getClass(text, start + 1);
  if (first === DIGIT)
    return second !== DIGIT ? start + 1 : getClass(text, start + 2) === DIGIT ? start + 3 : start + 2;
  if (first <= UPPER || (second <= UPPER && first !== NEWLINE))
    return skipClass(text, skipClass(text, first <= UPPER ? start : start + 1, UPPER), LOWER);
  if (first === PUNCTUATION || (second === PUNCTUATION && text[start] === " "))
    return skipClass(text, skipClass(text, start + 1, PUNCTUATION), NEWLINE);
  let lineStart = start;
  let end = skipClass(text, start, SPACE);
  while (getClass(text, end) === NEWLINE) {
    lineStart = end + 1;
    end = skipClass(text, lineStart, SPACE);
  }
  // The last space belongs to the next piece.
  return lineStart > start ? lineStart : Math.max(start + 1, end - 1);
}

let vocabulary: Uint8Array | undefined;

/** Bounds on the search. The longest tokens are indentation and horizontal rules. */
const [MAX_WORD_TOKEN_LENGTH, MAX_TOKEN_LENGTH] = [12, 80];

/** The end of the longest token at `start`, which approximates byte-pair encoding. `start` if there is none. */
function findTokenEnd(text: string, start: number, pieceEnd: number): number {
  if (pieceEnd === start + 1 && text.charCodeAt(start) < 128) return pieceEnd;
  vocabulary ??= readFileSync(VOCABULARY_PATH);
  const isWord = getClass(text, start + 1) <= UPPER;
  if (pieceEnd - start <= (isWord ? 2 * MAX_WORD_TOKEN_LENGTH : MAX_TOKEN_LENGTH)) {
    if (hasToken(vocabulary, text, start, pieceEnd)) return pieceEnd;
    // `/README` is `/` and `README`, although `/R` is a longer first token.
    if (isWord && getClass(text, start) === PUNCTUATION && hasToken(vocabulary, text, start + 1, pieceEnd))
      return start + 1;
  }
  const maxLength = isWord ? MAX_WORD_TOKEN_LENGTH : MAX_TOKEN_LENGTH;
  return findLongestToken(vocabulary, text, start, Math.min(pieceEnd, start + maxLength));
}

/** A character outside the vocabulary is encoded as two or three byte tokens; a surrogate is half a character. */
const getByteTokenCount = (code: number): number => (code >= 0xd800 && code < 0xe000 ? 1.25 : 2);

function scanText(text: string): FeatureVector {
  const counts = {
    word: 0,
    wordContinuation: 0,
    number: 0,
    punctuation: 0,
    whitespace: 0,
    hanOrKana: 0,
    hangul: 0,
    otherNonAscii: 0,
    extraDigit: 0,
    mergedPunctuation: 0,
    mergedNewline: 0,
  };
  for (let start = 0, pieceStart = 0, pieceEnd = 0; start < text.length; ) {
    if (start === pieceEnd) {
      pieceStart = start;
      pieceEnd = findPieceEnd(text, start);
    }
    const tokenEnd = findTokenEnd(text, start, pieceEnd);
    const end = Math.max(tokenEnd, start + 1);
    const firstClass = getClass(text, start);
    const lastClass = getClass(text, end - 1);
    const lastCode = text.charCodeAt(end - 1);
    if (lastCode >= 128) {
      const tokenCount = tokenEnd > start ? 1 : getByteTokenCount(lastCode);
      if (lastCode >= 0xac00 && lastCode < 0xd7b0) counts.hangul += tokenCount;
      else if (lastCode >= 0x3000 && lastCode < 0xa000) counts.hanOrKana += tokenCount;
      else counts.otherNonAscii += tokenCount;
    } else if (lastClass <= UPPER) {
      if (start === pieceStart) counts.word++;
      else counts.wordContinuation++;
      if (firstClass > UPPER && text[start] !== " ") counts.mergedPunctuation++;
    } else if (lastClass === DIGIT) {
      counts.number++;
      counts.extraDigit += end - start - 1;
    } else if (lastClass === PUNCTUATION) counts.punctuation++;
    else if (firstClass === PUNCTUATION || getClass(text, Math.min(start + 1, end - 1)) === PUNCTUATION) {
      counts.punctuation++;
      counts.mergedNewline++;
    } else counts.whitespace++;
    start = end;
  }
  return createFeatureVector(counts);
}

const [SAMPLE_COUNT, SAMPLE_LENGTH] = [64, 1024];

/** A text of over 64 KiB is sampled, which bounds the time. */
export function countTextFeatures(text: string): FeatureVector {
  if (text.length <= SAMPLE_COUNT * SAMPLE_LENGTH) return scanText(text);
  const stride = Math.floor(text.length / SAMPLE_COUNT);
  const samples = Array.from({ length: SAMPLE_COUNT }, (_, index) =>
    text.slice(index * stride, index * stride + SAMPLE_LENGTH),
  ).join("");
  return scanText(samples).map((count) => (count * text.length) / samples.length);
}
