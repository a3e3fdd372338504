/** Converts 120000, "120k", "0.5M" or "75%" (of `contextWindow`) to tokens. The schema has validated the syntax. */
export function parseThresholdTokens(threshold: number | string, contextWindow: number): number {
  const text = String(threshold).trim().toLowerCase();
  const unit = { k: 1000, m: 1_000_000, "%": contextWindow / 100 }[text.slice(-1)] ?? 1;
  return Math.max(1, Math.round(Number.parseFloat(text) * unit));
}
