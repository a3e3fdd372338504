export interface SearchMatch {
  textIndex: number;
  offset: number;
}

/** Matches `query` literally, ignoring case. An empty query matches nothing. */
export const createSearchPattern = (query: string): RegExp => new RegExp(RegExp.escape(query) || "(?!)", "gi");

const NOT_COUNTED = -1;

/**
 * Case-insensitive search in a list of texts. Finding a match reads only the texts up to that match. Counting all
 * matches is a separate step that runs in time slices.
 */
export class TextSearch {
  query = "";
  currentMatch: SearchMatch | undefined;
  private pattern = createSearchPattern("");
  /** The number of matches in each text, or NOT_COUNTED. */
  private matchCounts = new Int32Array();
  private readonly textCount: number;
  private readonly getText: (textIndex: number) => string;

  constructor(textCount: number, getText: (textIndex: number) => string) {
    this.textCount = textCount;
    this.getText = getText;
  }

  /** Selects the first match at or after `start`, wrapping around. */
  setQuery(query: string, start: SearchMatch): void {
    // An extended query can match only in texts where the previous query did.
    const isExtended = this.query !== "" && query.startsWith(this.query);
    this.matchCounts = isExtended
      ? this.matchCounts.map((count) => (count === 0 ? 0 : NOT_COUNTED))
      : new Int32Array(this.textCount).fill(query ? NOT_COUNTED : 0);
    this.query = query;
    this.pattern = createSearchPattern(query);
    this.currentMatch = query ? this.findNextMatch({ ...start, offset: start.offset - 1 }, 1) : undefined;
  }

  stepMatch(direction: 1 | -1): void {
    this.currentMatch &&= this.findNextMatch(this.currentMatch, direction);
  }

  /** Counts matches for up to `budgetMs`. Returns whether the count is complete. */
  countMatches(budgetMs: number): boolean {
    const { matchCounts } = this;
    const deadline = performance.now() + budgetMs;
    for (let index = matchCounts.indexOf(NOT_COUNTED); index >= 0; index = matchCounts.indexOf(NOT_COUNTED, index)) {
      this.findOffsets(index);
      if (performance.now() > deadline) break;
    }
    return !matchCounts.includes(NOT_COUNTED);
  }

  /** `ordinal` is the 1-based number of the current match. Returns undefined until the count is complete. */
  getMatchCount(): { ordinal: number; total: number } | undefined {
    if (this.matchCounts.includes(NOT_COUNTED)) return undefined;
    if (!this.currentMatch) return { ordinal: 0, total: 0 };
    const { textIndex, offset } = this.currentMatch;
    const sumCounts = (endIndex: number): number =>
      this.matchCounts.subarray(0, endIndex).reduce((sum, count) => sum + count, 0);
    return {
      ordinal: sumCounts(textIndex) + this.findOffsets(textIndex).indexOf(offset) + 1,
      total: sumCounts(this.textCount),
    };
  }

  highlightMatches(text: string, styleMatch: (match: string, offset: number) => string): string {
    return this.query ? text.replace(this.pattern, styleMatch) : text;
  }

  private findOffsets(textIndex: number): number[] {
    const offsets: number[] = [];
    if (this.matchCounts[textIndex] === 0) return offsets;
    const { pattern } = this;
    const text = this.getText(textIndex);
    pattern.lastIndex = 0;
    while (pattern.test(text)) offsets.push(pattern.lastIndex - this.query.length);
    this.matchCounts[textIndex] = offsets.length;
    return offsets;
  }

  private findNextMatch(start: SearchMatch, direction: 1 | -1): SearchMatch | undefined {
    for (let step = 0; step <= this.textCount && this.textCount > 0; step++) {
      const textIndex = (start.textIndex + direction * step + this.textCount) % this.textCount;
      const offsets = this.findOffsets(textIndex);
      const isPastStart = (offset: number): boolean => step > 0 || (offset - start.offset) * direction > 0;
      const offset = direction > 0 ? offsets.find(isPastStart) : offsets.findLast(isPastStart);
      if (offset !== undefined) return { textIndex, offset };
    }
    return undefined;
  }
}
