// A Bloom filter of the o200k_base tokens. A tokenizer's merge table is too large to load on pi's thread.

const BIT_COUNT_LOG2 = 22;
const PROBE_COUNT = 7;

/** FNV-1a, over UTF-16 units. */
const INITIAL_HASH = 0x811c9dc5 | 0;
const extendHash = (hash: number, code: number): number => Math.imul(hash ^ code, 0x01000193);

function hashRange(text: string, start: number, end: number): number {
  let hash = INITIAL_HASH;
  for (let index = start; index < end; index++) hash = extendHash(hash, text.charCodeAt(index));
  return hash;
}

const getBitIndex = (hash: number, probe: number): number =>
  Math.imul(hash ^ (hash >>> (13 + probe)), 0x85ebca6b + 2 * probe) >>> (32 - BIT_COUNT_LOG2);

function hasHash(vocabulary: Uint8Array, hash: number): boolean {
  for (let probe = 0; probe < PROBE_COUNT; probe++) {
    const bitIndex = getBitIndex(hash, probe);
    if (!((vocabulary[bitIndex >>> 3] as number) & (1 << (bitIndex & 7)))) return false;
  }
  return true;
}

/** Whether `text.slice(start, end)` is a token. About 0.02% of other strings are false positives. */
export const hasToken = (vocabulary: Uint8Array, text: string, start: number, end: number): boolean =>
  hasHash(vocabulary, hashRange(text, start, end));

/** The end of the longest token that is a prefix of `text.slice(start, maxEnd)`, or `start` if there is none. */
export function findLongestToken(vocabulary: Uint8Array, text: string, start: number, maxEnd: number): number {
  let tokenEnd = start;
  for (let index = start, hash = INITIAL_HASH; index < maxEnd; index++) {
    hash = extendHash(hash, text.charCodeAt(index));
    if (hasHash(vocabulary, hash)) tokenEnd = index + 1;
  }
  return tokenEnd;
}

export function buildVocabulary(tokens: Iterable<string>): Uint8Array {
  const vocabulary = new Uint8Array(2 ** BIT_COUNT_LOG2 / 8);
  for (const token of tokens)
    for (let probe = 0; probe < PROBE_COUNT; probe++) {
      const bitIndex = getBitIndex(hashRange(token, 0, token.length), probe);
      vocabulary[bitIndex >>> 3] = (vocabulary[bitIndex >>> 3] as number) | (1 << (bitIndex & 7));
    }
  return vocabulary;
}
