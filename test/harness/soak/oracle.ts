export const CONTEXT_WINDOW = 100_000;
export const THRESHOLDS: readonly number[] = [15_000, 35_000, 55_000];
/** 95% of the window minus pi's default reserve. */
const URGENT_THRESHOLD = Math.floor(0.95 * (CONTEXT_WINDOW - 16_384));
const ALL_THRESHOLDS: readonly number[] = [...THRESHOLDS, URGENT_THRESHOLD];
/** More than any tool result of the sample tasks. */
const MARGIN_TOKENS = 6000;

/**
 * The usage that the mock model reports instead of `tokens`. It is never just below a threshold, where the crossing
 * would depend on the estimate of the next tool result.
 */
export const avoidThresholdMargin = (tokens: number): number =>
  ALL_THRESHOLDS.find((threshold) => tokens < threshold && tokens > threshold - MARGIN_TOKENS) ?? tokens;

/** Computes the expected alerts from the documented rules. It shares no code with the extension. */
export class AlertOracle {
  readonly expectedThresholds: number[] = [];
  expectedRunAlertCount = 0;
  /** The cooldown is either 0 or longer than the soak, so that no expectation depends on timing. */
  isCooldownLong = false;
  /** How often the cooldown withheld an alert. */
  delayedCheckCount = 0;
  private alertedThreshold = 0;

  /** An increase past one or more thresholds is one alert, and a decrease re-arms the thresholds above it. */
  observe(tokens: number): void {
    const threshold = Math.max(0, ...ALL_THRESHOLDS.filter((candidate) => tokens >= candidate));
    if (threshold > this.alertedThreshold) {
      if (this.isCooldownLong && this.expectedThresholds.length > 0 && threshold !== URGENT_THRESHOLD) {
        this.delayedCheckCount++;
        return;
      }
      this.expectedThresholds.push(threshold);
    }
    this.alertedThreshold = threshold;
  }

  /** After a compaction, and in a new session. */
  rearm(): void {
    this.alertedThreshold = 0;
  }
}
