import { sumBy } from "./allocation.ts";
import type { TokenEstimate } from "./estimate.ts";
import {
  addFeatures,
  createFeatureVector,
  dotProduct,
  type FeatureVector,
  TEXT_FEATURE_COUNT,
} from "./text-features.ts";
import type { TokenizerProfile } from "./tokenizer-profiles.ts";

/** The standard deviation of each weight by itself. */
const WEIGHT_DEVIATIONS = createFeatureVector({
  word: 0.06,
  wordContinuation: 0.12,
  number: 0.15,
  punctuation: 0.08,
  whitespace: 0.15,
  hanOrKana: 0.5,
  hangul: 0.5,
  otherNonAscii: 0.5,
  extraDigit: 0.3,
  mergedPunctuation: 0.2,
  mergedNewline: 0.3,
  jsonEscape: 0.3,
  message: 3,
  result: 6,
  error: 4,
  call: 12,
  argument: 5,
});
/** A residual of more standard deviations than this is an outlier. */
export const OUTLIER_DEVIATIONS = 2.5;

/** Of the Student's t distribution of residuals. Its heavy tails keep one outlier from deciding between profiles. */
const DEGREES_OF_FREEDOM = 4;

export const sumFeatures = (sizes: readonly TokenEstimate[]): FeatureVector =>
  sizes.reduce((sum, { features }) => addFeatures(sum, features), createFeatureVector({}));

/** A Kalman filter over the feature weights, which starts at one profile. */
class WeightFilter {
  /** The log likelihood of the samples so far, up to a constant. */
  logLikelihood = 0;
  readonly weights: FeatureVector;
  private readonly covariance: FeatureVector[];

  constructor({ weights, scaleDeviation, uncertainty }: TokenizerProfile) {
    this.weights = [...weights];
    const scaleDeviations = weights.map((weight, index) => (index < TEXT_FEATURE_COUNT ? scaleDeviation * weight : 0));
    this.covariance = scaleDeviations.map((rowDeviation, row) =>
      scaleDeviations.map((columnDeviation, column) => {
        const ownDeviation = row === column ? uncertainty * (WEIGHT_DEVIATIONS[row] as number) : 0;
        return ownDeviation ** 2 + rowDeviation * columnDeviation;
      }),
    );
  }

  /** The variance of an estimate that results from the uncertainty of the weights. */
  getVariance(features: FeatureVector): number {
    return dotProduct(features, this.multiplyCovariance(features));
  }

  addSample(features: FeatureVector, tokens: number, noiseVariance: number): void {
    const residualTokens = tokens - dotProduct(features, this.weights);
    const gains = this.multiplyCovariance(features);
    const expectedVariance = dotProduct(features, gains) + noiseVariance;
    this.logLikelihood -=
      (Math.log(expectedVariance) +
        (DEGREES_OF_FREEDOM + 1) * Math.log1p(residualTokens ** 2 / expectedVariance / DEGREES_OF_FREEDOM)) /
      2;
    // The larger an outlier is, the less it changes the weights.
    const outlierFactor = Math.abs(residualTokens) / (OUTLIER_DEVIATIONS * Math.sqrt(expectedVariance));
    const variance = expectedVariance * Math.max(1, outlierFactor ** 2);
    this.covariance.forEach((covariances, row) => {
      const gain = (gains[row] as number) / variance;
      (this.weights[row] as number) += gain * residualTokens;
      for (let column = 0; column < gains.length; column++)
        (covariances[column] as number) -= gain * (gains[column] as number);
    });
  }

  private multiplyCovariance(features: FeatureVector): FeatureVector {
    return this.covariance.map((covariances) => dotProduct(covariances, features));
  }
}

/**
 * Learns one model's feature weights from the session's usage. It runs one filter for each candidate profile, and
 * averages them by how well each has predicted the samples.
 */
export class EstimatorCalibration {
  private readonly filters: WeightFilter[];
  private weights: FeatureVector;

  constructor(profiles: readonly TokenizerProfile[]) {
    this.filters = profiles.map((profile) => new WeightFilter(profile));
    this.weights = this.averageWeights();
  }

  estimate({ features, imageTokens }: TokenEstimate): number {
    return Math.max(0, Math.round(dotProduct(features, this.weights) + imageTokens));
  }

  /** The variance of an estimate that results from the uncertainty of the weights and of the profile. */
  getVariance(features: FeatureVector): number {
    const tokens = dotProduct(features, this.weights);
    return this.averageOverFilters(
      (filter) => filter.getVariance(features) + (dotProduct(features, filter.weights) - tokens) ** 2,
    );
  }

  /** `residualTokens` is the measured count minus the estimate; `noiseVariance` is its variance with exact weights. */
  addSample(features: FeatureVector, residualTokens: number, noiseVariance: number): void {
    const tokens = dotProduct(features, this.weights) + residualTokens;
    for (const filter of this.filters) filter.addSample(features, tokens, noiseVariance);
    const maxLogLikelihood = Math.max(...this.filters.map(({ logLikelihood }) => logLikelihood));
    // Keeps the likelihoods from underflowing.
    for (const filter of this.filters) filter.logLikelihood -= maxLogLikelihood;
    this.weights = this.averageWeights();
  }

  private averageOverFilters(getValue: (filter: WeightFilter) => number): number {
    const totalLikelihood = sumBy(this.filters, ({ logLikelihood }) => Math.exp(logLikelihood));
    return sumBy(this.filters, (filter) => Math.exp(filter.logLikelihood) * getValue(filter)) / totalLikelihood;
  }

  private averageWeights(): FeatureVector {
    return WEIGHT_DEVIATIONS.map((_, index) => this.averageOverFilters(({ weights }) => weights[index] as number));
  }
}
