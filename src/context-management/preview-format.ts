import { formatTokens } from "../utils/format.ts";

/** A smaller cost would be displayed as $0.00. */
export const MIN_DISPLAYED_COST = 0.005;

export const formatTokenRow = (tokens: number, text: string): string =>
  `${`~${formatTokens(tokens)}`.padStart(7)}  ${text}`;
