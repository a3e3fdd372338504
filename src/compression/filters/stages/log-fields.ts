import { forEachYielding } from "../../../utils/yielding.ts";

const MEASUREMENT_PATTERN = /^\d+(?:\.\d+)?(?:[mµn]?s|[kKMG]?i?B)?$/;
const MEASUREMENT_KEY_PATTERN = /(?:(?:\b|_)m?s|Ms|[Tt]ime|duration|elapsed|latency|took)\W+$/;
const STATUS_OR_WORD_PATTERN = /^(?:[1-5]\d\d|\D+)$/;

/** A numeric field with more distinct values is a counter, an id or a measurement. */
const MAX_STATE_COUNT = 6;
/** Among measurements near zero, even a tenfold increase is insignificant. */
const MIN_OUTLIER_VALUE = 50;

export interface FieldAnalysis {
  /** Rows to keep: the first and last of each state, all of a rare state, and outlying measurements. */
  significantIndexes: number[];
  /** The number of rows in each state. Empty if it follows from the kept rows, or if the field is not an enumeration. */
  stateCounts: Array<[state: string, count: number]>;
}

/** Analyzes one variable field of a log statement. `values` has its value in each row, and `key` is its label. */
export async function analyzeField(key: string, values: readonly string[]): Promise<FieldAnalysis> {
  const indexesByValue = await groupIndexes(values, (value) => value);
  if (indexesByValue.size === 1) return { significantIndexes: [], stateCounts: [] };
  if (!isEnumeration(key, [...indexesByValue.keys()], values.length)) {
    return { significantIndexes: await findOutlierIndexes(values), stateCounts: [] };
  }
  const states = [...indexesByValue.values()];
  const collapsedStateCount = states.filter((indexes) => !isRare(indexes, values.length)).length;
  return {
    significantIndexes: states.flatMap((indexes) =>
      isRare(indexes, values.length) ? indexes : [indexes[0] as number, indexes.at(-1) as number],
    ),
    stateCounts: collapsedStateCount > 1 ? [...indexesByValue].map(([value, { length }]) => [value, length]) : [],
  };
}

function isEnumeration(key: string, distinctValues: string[], rowCount: number): boolean {
  const isMeasurement = (value: string): boolean =>
    MEASUREMENT_PATTERN.test(value) && (/\D$/.test(value) || MEASUREMENT_KEY_PATTERN.test(key));
  if (distinctValues.every(isMeasurement)) return false;
  return (
    distinctValues.length <= MAX_STATE_COUNT ||
    (distinctValues.length * 2 <= rowCount && distinctValues.every((value) => /^\D+$/.test(value))) ||
    (distinctValues.length * 4 <= rowCount && distinctValues.every((value) => STATUS_OR_WORD_PATTERN.test(value)))
  );
}

async function findOutlierIndexes(values: readonly string[]): Promise<number[]> {
  const formatGroups = [...(await groupIndexes(values, getValueFormat)).values()];
  // Random ids have no dominant format and no typical magnitude.
  if (!formatGroups.some(({ length }) => length >= values.length * 0.7)) return [];
  const magnitudes = new Float64Array(values.length);
  await forEachYielding(values, (value, index) => {
    magnitudes[index] = MEASUREMENT_PATTERN.test(value) ? Number.parseFloat(value) : Number.NaN;
  });
  const sorted = magnitudes.toSorted();
  const [median = 0, percentile90 = 0] = [sorted[sorted.length >> 1], sorted[Math.floor(sorted.length * 0.9)]];
  const limit = Math.max(MIN_OUTLIER_VALUE, Math.min(10 * median, 3 * percentile90));
  const outlierIndexes = formatGroups.filter((indexes) => isRare(indexes, values.length)).flat();
  magnitudes.forEach((magnitude, index) => {
    if (magnitude > limit) outlierIndexes.push(index);
  });
  return outlierIndexes;
}

/** Reduces `value` to everything but its magnitude: a sign, a unit, a word such as NaN, or zero. */
const getValueFormat = (value: string): string => (value === "0" ? value : value.replace(/\d[\d.]*/g, "1"));

const isRare = ({ length }: number[], rowCount: number): boolean => length <= Math.min(Math.max(3, rowCount / 25), 10);

async function groupIndexes(
  values: readonly string[],
  getKey: (value: string) => string,
): Promise<Map<string, number[]>> {
  const indexesByKey = new Map<string, number[]>();
  await forEachYielding(values, (value, index) => void indexesByKey.getOrInsert(getKey(value), []).push(index));
  return indexesByKey;
}
