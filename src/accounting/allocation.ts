export const sumBy = <T>(elements: readonly T[], getValue: (element: T) => number): number =>
  elements.reduce((sum, element) => sum + getValue(element), 0);

export const sumTokens = (counts: readonly { tokens: number }[]): number => sumBy(counts, ({ tokens }) => tokens);

/** Integers in proportion to `weights` whose sum is exactly `total`. If all weights are 0, they count as equal. */
export function allocateProportionally(total: number, weights: readonly number[]): number[] {
  const totalWeight = sumBy(weights, (weight) => weight);
  let [cumulativeRatio, allocatedTotal] = [0, 0];
  return weights.map((weight) => {
    cumulativeRatio += totalWeight > 0 ? weight / totalWeight : 1 / weights.length;
    const allocation = Math.round(total * cumulativeRatio) - allocatedTotal;
    allocatedTotal += allocation;
    return allocation;
  });
}

/** Scales `counts` in place so that their sum is `total`. */
export function scaleTokensToTotal(total: number, counts: readonly { tokens: number }[]): void {
  const allocations = allocateProportionally(
    total,
    counts.map(({ tokens }) => tokens),
  );
  for (const [index, count] of counts.entries()) count.tokens = allocations[index] ?? 0;
}
