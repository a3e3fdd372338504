import { sumBy } from "../../accounting/allocation.ts";
import type { MessagePart } from "../../accounting/parts.ts";
import { formatThinkingLoss } from "../../accounting/thinking.ts";
import { formatPercent, formatPlural, formatTokens, truncateText } from "../../utils/format.ts";
import { formatTokenRow, MIN_DISPLAYED_COST } from "../preview-format.ts";
import type { ChangeImpact } from "./impact.ts";
import { PRUNE_REASONS, type PruneCandidate, type PruneReason, sumSavedTokens } from "./plan.ts";
import { countItems } from "./targets.ts";

const REASON_DESCRIPTIONS: Readonly<Record<PruneReason, string>> = {
  superseded: "results superseded by a later read, write or run",
  oldOutput: "other old tool results and images",
  mutationBody: "text of old edits and writes",
};
const LARGEST_GROUP_COUNT = 3;
const MAX_LABEL_LENGTH = 56;

export interface LabelGroup<T> {
  /** The display label, with the number of members. */
  title: string;
  members: T[];
  tokens: number;
}

/** Groups `members` by display label, in descending order of tokens. */
export function groupByLabel<T extends { part: MessagePart }>(
  members: readonly T[],
  getTokens: (member: T) => number,
): LabelGroup<T>[] {
  return [...Map.groupBy(members, ({ part }) => part.label)]
    .map(([label, group]) => {
      const itemCount = countItems(group);
      const title = `${truncateText(label, MAX_LABEL_LENGTH)}${itemCount > 1 ? ` ×${itemCount}` : ""}`;
      return { title, members: group, tokens: sumBy(group, getTokens) };
    })
    .sort((a, b) => b.tokens - a.tokens);
}

export function formatImpact({ thinkingLoss, rebuiltTokens, rebuildCost, isCacheCold }: ChangeImpact): string[] {
  const cost = rebuildCost < MIN_DISPLAYED_COST ? "" : ` (about $${rebuildCost.toFixed(2)})`;
  const rebuild = `prompt cache is rebuilt for ~${formatTokens(rebuiltTokens)} tokens${cost}`;
  return [
    isCacheCold ? `No extra cost: the expired ${rebuild} either way.` : `One-time cost: the ${rebuild}.`,
    formatThinkingLoss(thinkingLoss),
  ].filter((line) => line !== undefined);
}

export function formatPreview(
  candidates: readonly PruneCandidate[],
  impact: ChangeImpact,
  contextTokens: number,
): string {
  const savedTokens = sumSavedTokens(candidates);
  const candidatesByReason = Map.groupBy(candidates, ({ reason }) => reason);
  const reasonRows = PRUNE_REASONS.flatMap((reason) => {
    const group = candidatesByReason.get(reason);
    return group ? formatTokenRow(sumSavedTokens(group), `${REASON_DESCRIPTIONS[reason]} (${group.length})`) : [];
  });
  const largestRows = groupByLabel(candidates, (candidate) => candidate.savedTokens)
    .slice(0, LARGEST_GROUP_COUNT)
    .map(({ tokens, title }) => formatTokenRow(tokens, title));
  return [
    `Pruning ${formatPlural(countItems(candidates), "item")} frees ~${formatTokens(savedTokens)} of ${formatTokens(contextTokens)} tokens (${formatPercent(savedTokens, contextTokens)}):`,
    ...reasonRows,
    "Largest:",
    ...largestRows,
    "Each item becomes a one-line stub, from which the model can recall it.",
    ...formatImpact(impact),
  ].join("\n");
}
