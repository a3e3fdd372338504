export interface WindowUsage {
  tokens: number;
  /** "estimate" until a response has reported usage: in a new session, after a compaction, or if the provider reports none. */
  basis: "provider" | "estimate";
  /** Whether `tokens` is the provider's count, with no estimate added. */
  exact: boolean;
  /** 0 without a model, and for a virtual model without a declared window until its first response. */
  contextWindow: number;
  /** pi compacts above this token count. Undefined if auto-compaction is off. */
  compactAbove: number | undefined;
}

/** False if auto-compaction is off, or if pi's `reserveTokens` is not smaller than the window. */
export const hasCompactionThreshold = ({ compactAbove = 0 }: WindowUsage): boolean => compactAbove > 0;

/** The token count above which pi compacts or, without a compaction threshold, the window overflows. */
export const getTokenLimit = (usage: WindowUsage): number =>
  (hasCompactionThreshold(usage) && usage.compactAbove) || usage.contextWindow;
