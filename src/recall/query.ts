import { formatCount } from "../utils/format.ts";
import { getTrigramHashes } from "./trigram-filter.ts";

const MAX_QUERY_LENGTH = 2000;
/** The weight of a term that is only a part of what was typed, such as `cart` in `src/cart.ts`. */
const PART_WEIGHT = 0.5;
/** Shorter ASCII terms and numbers match only as complete words. */
const MIN_PREFIX_LENGTH = 3;
const MATCH_QUALITY = { word: 1, prefix: 0.85, infix: 0.45 } as const;

const STOP_WORDS = new Set(
  `a about after again all also an and any are as at be been before but by can could did do does earlier for from
  had has have how i if in into is it its me mention mentioned my of on or our previous previously said say should so
  tell that the their them then there these they this those to told us was we were what when where which who why will
  with would you your`.split(/\s+/),
);

/** Scripts that are written without spaces, or with attached particles. They are searched as character pairs. */
const UNSPACED_SCRIPTS = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const UNSPACED_PATTERN = new RegExp(`[${UNSPACED_SCRIPTS}]`, "v");
const WORD_PATTERN = new RegExp(String.raw`[${UNSPACED_SCRIPTS}]+|[[\p{L}\p{M}\p{N}_]--[${UNSPACED_SCRIPTS}]]+`, "gv");
const IDENTIFIER_BOUNDARY_PATTERN = /_+|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u;
const TOKEN_PATTERN = /"([^"]+)"|`([^`]+)`|[^\s|,"`]+/g;
const REGEX_SYNTAX_PATTERN = /\\[bsdw](?![a-z])|^\\b|\.[*+]/;

export interface Term {
  /** As typed. */
  text: string;
  pattern: RegExp;
  hashes: Uint16Array;
  /** Multiplies the term's inverse document frequency. */
  weight: number;
  /** Whether the term is one of the query's words, rather than derived from them. */
  isTypedWord: boolean;
}

export interface Query {
  /** The entire query as one term. */
  phrase: Term;
  terms: Term[];
}

function createTerm(text: string, weight: number, isTypedWord = false, segments = [text], separator = ""): Term {
  const pattern = new RegExp(segments.map(RegExp.escape).join(separator), "gi");
  const isCompleteWord = text.length < MIN_PREFIX_LENGTH;
  return { text, pattern, hashes: getTrigramHashes(segments.join(""), isCompleteWord), weight, isTypedWord };
}

const createPhraseTerm = (text: string, weight: number): Term =>
  createTerm(text, weight, false, text.split(/\s+/), String.raw`\s+`);

/** Removes an English inflection, so that "failing tests" matches "FAIL test". */
const stemWord = (word: string): string =>
  /^[a-z]{4,}?(?=(?:(?<=([^lsfz]))\1)?(?:ing|ed)$|(?:ies|es|ures?|(?<![su])s)$)/i.exec(word)?.[0] ?? word;

function createWordTerms(word: string, weight: number): Term[] {
  if (UNSPACED_PATTERN.test(word)) {
    const characters = [...word];
    if (characters.length <= 2) return [createTerm(word, weight, true)];
    const pairs = characters.slice(1).map((character, index) => characters[index] + character);
    return [createTerm(word, weight), ...pairs.map((pair) => createTerm(pair, weight * PART_WEIGHT))];
  }
  const segments = word.split(IDENTIFIER_BOUNDARY_PATTERN).filter(Boolean);
  if (segments.length <= 1) return [createTerm(word, weight, true, [stemWord(word)])];
  // Any naming convention matches. Pairs of segments find a name that was remembered only in part.
  const createIdentifierTerm = (parts: string[], partWeight: number): Term =>
    createTerm(parts === segments ? word : parts.join("_"), partWeight, parts === segments, parts, "[-_ ]{0,2}");
  const pairs = segments.length > 2 ? segments.slice(1).map((_, index) => segments.slice(index, index + 2)) : [];
  return [
    createIdentifierTerm(segments, weight),
    ...pairs.map((pair) => createIdentifierTerm(pair, (weight * PART_WEIGHT) / pairs.length)),
  ];
}

/** A token with several words, such as a path or a quotation, is a term, and so is each of its words. */
function createTokenTerms(token: string): Term[] {
  const matches = [...token.matchAll(WORD_PATTERN)];
  const [firstMatch, lastMatch] = [matches[0], matches.at(-1)];
  if (!firstMatch || !lastMatch) return [];
  if (matches.length === 1) return createWordTerms(firstMatch[0], 1);
  const compound = createPhraseTerm(token.slice(firstMatch.index, lastMatch.index + lastMatch[0].length), PART_WEIGHT);
  return [compound, ...matches.flatMap(([word]) => createWordTerms(word, PART_WEIGHT))];
}

/** Parses keywords, a question or pasted text. No character has a special meaning, except that quotes group words. */
export function parseQuery(input: string): Query {
  if (input.length > MAX_QUERY_LENGTH)
    throw new Error(
      `query has ${formatCount(input.length)} characters, and the limit is ${formatCount(MAX_QUERY_LENGTH)}. Use its most distinctive line or words.`,
    );
  const text = input.trim().replace(/^(["'`])((?:(?!\1).)*\S(?:(?!\1).)*)\1$/s, (_match, _quote, body) => body.trim());
  const keywordText = REGEX_SYNTAX_PATTERN.test(text) ? text.replace(/\\[bsdw]|\.[*+]/g, " ") : text;
  const allTerms = [...keywordText.matchAll(TOKEN_PATTERN)].flatMap(([token, quoted, code]) =>
    createTokenTerms(quoted ?? code ?? token),
  );
  const contentTerms = allTerms.filter((term) => !STOP_WORDS.has(term.text.toLowerCase()));
  const terms = (contentTerms.length > 0 ? contentTerms : allTerms).toSorted((a, b) => a.weight - b.weight);
  // Of equal terms, the one with the largest weight is kept.
  const termsByText = new Map(terms.map((term) => [term.text, term]));
  // Origins contain paths without a leading `./`.
  return { phrase: createPhraseTerm(text.replace(/^\.\/(?=\S)/, ""), 1), terms: [...termsByText.values()] };
}

function isWordBoundary(text: string, index: number): boolean {
  const pair = index > 0 ? text.slice(index - 1, index + 1) : "";
  return !/^(?:[a-z]{2}|[A-Z][A-Za-z]|\d\d)$/.test(pair) || /^[A-Z]{2}[a-z]/.test(text.slice(index - 1, index + 2));
}

/** From 1 for a complete word or identifier segment down to 0 for an accidental match, such as `id` in `valid`. */
export function getMatchQuality(text: string, start: number, end: number): number {
  const [startsWord, endsWord] = [isWordBoundary(text, start), isWordBoundary(text, end)];
  if (startsWord && endsWord) return MATCH_QUALITY.word;
  const length = end - start;
  if (length < MIN_PREFIX_LENGTH || /^\d{1,4}$/.test(text.slice(start, end))) return 0;
  if (startsWord) return MATCH_QUALITY.prefix;
  return length > MIN_PREFIX_LENGTH ? MATCH_QUALITY.infix : 0;
}
