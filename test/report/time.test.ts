import { expect, test } from "vitest";
import { formatTime } from "../../src/report/time.ts";

test("a local time has a date unless it is on the reference day", () => {
  const timeMs = new Date(2027, 0, 8, 23, 5).getTime();
  expect(formatTime(timeMs, timeMs + 60_000)).toBe("23:05");
  expect(formatTime(timeMs, timeMs + 3_600_000)).toBe("2027-01-08 23:05");
  expect(formatTime(Number.NaN)).toBe("--:--");
});
