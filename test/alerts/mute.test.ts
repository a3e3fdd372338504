import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseDuration } from "../../src/alerts/mute.ts";
import { formatDuration } from "../../src/utils/format.ts";

describe("parseDuration", () => {
  test.each([
    ["90s", 90_000],
    ["10", 600_000],
    ["1h30m", 5_400_000],
    ["1.5 Hours", 5_400_000],
    ["2 min 5 sec", 125_000],
    ["1d", 86_400_000],
    ["0", 0],
  ])("%s is %d ms", (text, expectedMs) => expect(parseDuration(text)).toBe(expectedMs));

  test.each(["", "soon", "-5m", "5 weeks", "1e9", "m", "1:30", "9".repeat(400)])("%# is rejected", (text) =>
    expect(parseDuration(text)).toBeUndefined(),
  );

  test("parses the output of formatDuration to within 30 s", async () => {
    const property = fc.property(fc.nat(), (ms) => Math.abs(Number(parseDuration(formatDuration(ms))) - ms) <= 30_000);
    await fc.assert(property, { seed: 1 });
  });
});
