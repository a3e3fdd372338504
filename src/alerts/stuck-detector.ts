/** One tool call with its result, reduced to values that can be compared. */
export interface CallObservation {
  /** Equal for calls that request the same operation. */
  callHash: number;
  /** Equal if the call and its result are the same, apart from times and durations. */
  resultHash: number;
  failed: boolean;
}

export interface StuckLoop {
  distinctCallCount: number;
  failureCount: number;
}

/** A result is new if none of this many latest results equals it. This also limits the length of a cycle. */
const WINDOW_SIZE = 12;
/** A loop has at least this many failures, of which the latest has occurred at least `MIN_REPEAT_COUNT` times. */
const MIN_FAILURE_COUNT = 8;
const MIN_REPEAT_COUNT = 3;
/** An episode ends after this many new results without a recurrence of its failures. */
const RECOVERY_RESULT_COUNT = 3;

/**
 * Detects a run that keeps failing without progress. Progress is any new result, or the success of a call that
 * failed before. The order of the repeated calls does not matter, because models vary it.
 */
export class StuckDetector {
  private recentObservations: CallObservation[] = [];
  /** The results that have recurred since the latest progress. Each count includes the first occurrence. */
  private readonly repeatsByResult = new Map<number, CallObservation & { count: number }>();
  private episode: { failures: CallObservation[]; newResultCount: number } | undefined;

  get isStuck(): boolean {
    return this.episode !== undefined;
  }

  /** Returns the loop if `observation` starts an episode. */
  observe(observation: CallObservation): StuckLoop | undefined {
    const { callHash, resultHash, failed } = observation;
    const isNew = !this.recentObservations.some((recent) => recent.resultHash === resultHash);
    const isFixed = !failed && this.recentObservations.findLast((recent) => recent.callHash === callHash)?.failed;
    this.recentObservations = [...this.recentObservations.slice(1 - WINDOW_SIZE), observation];
    this.updateEpisode(observation, isNew);
    if (isNew || isFixed) {
      this.repeatsByResult.clear();
      return undefined;
    }

    const repeat = this.repeatsByResult.getOrInsert(resultHash, { ...observation, count: 1 });
    if (++repeat.count < MIN_REPEAT_COUNT || !failed) return undefined;
    const repeats = [...this.repeatsByResult.values()];
    const failures = repeats.filter((candidate) => candidate.failed);
    const failureCount = failures.reduce((sum, { count }) => sum + count, 0);
    if (failureCount < MIN_FAILURE_COUNT || failures.some((failure) => this.isEpisodeFailure(failure)))
      return undefined;
    this.episode = { failures, newResultCount: 0 };
    return { distinctCallCount: new Set(repeats.map((candidate) => candidate.callHash)).size, failureCount };
  }

  private isEpisodeFailure({ resultHash }: CallObservation): boolean {
    return this.episode?.failures.some((failure) => failure.resultHash === resultHash) ?? false;
  }

  private updateEpisode(observation: CallObservation, isNew: boolean): void {
    const { episode } = this;
    if (!episode) return;
    if (this.isEpisodeFailure(observation)) episode.newResultCount = 0;
    else if (isNew) episode.newResultCount++;
    const isFixed = !observation.failed && episode.failures.some(({ callHash }) => callHash === observation.callHash);
    if (isFixed || episode.newResultCount >= RECOVERY_RESULT_COUNT) this.episode = undefined;
  }
}
