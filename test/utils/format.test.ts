import { expect, test } from "vitest";
import { formatDollars, formatDuration } from "../../src/utils/format.ts";

test("formatDollars shows cents, and one significant digit below a cent", () => {
  expect([0, 0.0042, 0.0099, 3.2, 1250].map(formatDollars)).toEqual(["$0.00", "$0.004", "$0.01", "$3.20", "$1,250.00"]);
});

test("formatDuration uses seconds, minutes or hours", () => {
  expect([400, 59_500, 3_599_000, 5_400_000].map(formatDuration)).toEqual(["1s", "1m", "1h", "1h 30m"]);
});
