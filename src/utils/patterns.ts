const joinSources = (patterns: RegExp[]): string => `(?:${patterns.map(({ source }) => source).join("|")})`;

/** Returns the alternation of `patterns`. Their flags are discarded. */
export const combinePatterns = (...patterns: RegExp[]): RegExp => new RegExp(joinSources(patterns));

/** Returns the alternation of `patterns`, anchored at the start of the input. Their flags are discarded. */
export const combineAnchoredPatterns = (...patterns: RegExp[]): RegExp => new RegExp(`^${joinSources(patterns)}`);
