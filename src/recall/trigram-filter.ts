/**
 * A Bloom filter over a text's trigrams, which rejects most texts that lack a search term without reading them. It
 * ignores letter case, ASCII punctuation and whitespace, so `cartTotal` and `cart_total` have the same trigrams.
 */
export type TrigramFilter = Uint32Array;

const [NOT_COMPUTED, IGNORED] = [0, 1];
const MIN_BIT_COUNT = 256;
/** From here on, one character can be a word, so it is also hashed alone. */
const FIRST_UNIGRAM_CODE = 0x2000;

const foldedCodes = new Uint16Array(0x10000);

/** Folds case as a regular expression with the `i` flag does. */
function foldCode(code: number): number {
  const character = String.fromCharCode(code);
  const upperCase = character.toUpperCase();
  const isIgnored = code < 128 ? !/[a-z\d]/i.test(character) : /\s/.test(character);
  foldedCodes[code] = isIgnored ? IGNORED : upperCase.length === 1 ? upperCase.charCodeAt(0) : code;
  return foldedCodes[code];
}

const mixHash = (value: number): number => Math.imul(value, 0x9e3779b1) >>> 16;

/** Two adjacent characters of the same nonzero class have no word boundary between them. */
const getCharacterClass = (code: number): number => (code >= 97 && code <= 122 ? 1 : code >= 48 && code <= 57 ? 2 : 0);
const isJoined = (text: string, index: number): boolean => {
  const characterClass = index > 0 && index < text.length ? getCharacterClass(text.charCodeAt(index)) : 0;
  return characterClass !== 0 && characterClass === getCharacterClass(text.charCodeAt(index - 1));
};

/** Reused by every call, because an index hashes millions of characters. */
let hashBuffer = new Uint16Array(0);

/**
 * With `includesShortWords`, an ASCII word of two characters, which has no trigram, is hashed as a pair. The returned
 * view is valid until the next call.
 */
function computeHashes(text: string, includesShortWords: boolean): Uint16Array {
  if (hashBuffer.length < 2 * text.length) hashBuffer = new Uint16Array(2 * text.length);
  const hashes = hashBuffer;
  let hashCount = 0;
  let first = 0;
  let second = 0;
  let secondIndex = -2;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    let third = foldedCodes[code] as number;
    if (third === NOT_COMPUTED) third = foldCode(code);
    if (third === IGNORED) continue;
    if (third >= FIRST_UNIGRAM_CODE) hashes[hashCount++] = mixHash(third);
    else if (
      includesShortWords &&
      secondIndex === index - 1 &&
      (second | third) < 128 &&
      !isJoined(text, secondIndex) &&
      !isJoined(text, index + 1)
    )
      hashes[hashCount++] = mixHash((second << 8) ^ third);
    if (first !== 0) hashes[hashCount++] = mixHash((first << 16) ^ (second << 8) ^ third);
    first = second;
    second = third;
    secondIndex = index;
  }
  return hashes.subarray(0, hashCount);
}

/** If `text` has two ASCII characters and `isCompleteWord` is set, a filter accepts it only as a word. */
export const getTrigramHashes = (text: string, isCompleteWord = false): Uint16Array =>
  computeHashes(text, isCompleteWord && text.length === 2).slice();

/** Uses 2 to 4 bits per hash. */
export function createTrigramFilter(text: string): TrigramFilter {
  const hashes = computeHashes(text, true);
  const bitCount = Math.max(MIN_BIT_COUNT, 2 ** (33 - Math.clz32(hashes.length)));
  const filter = new Uint32Array(bitCount / 32);
  const indexMask = filter.length - 1;
  for (let index = 0; index < hashes.length; index++) {
    const hash = hashes[index] as number;
    (filter[(hash >>> 5) & indexMask] as number) |= 1 << hash;
  }
  return filter;
}

/** False only if the filter's text does not contain the text of `hashes`. */
export function mayContain(filter: TrigramFilter, hashes: Uint16Array): boolean {
  const indexMask = filter.length - 1;
  for (let index = 0; index < hashes.length; index++) {
    const hash = hashes[index] as number;
    if (((filter[(hash >>> 5) & indexMask] as number) & (1 << hash)) === 0) return false;
  }
  return true;
}
