import { expect, test } from "vitest";
import { computeForecast, formatForecast } from "../../src/accounting/forecast.ts";
import { resolveSettings } from "../../src/settings/fields.ts";
import { createBranchState } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

/** Each request adds 1,000 tokens and takes a minute. The runs are two hours apart. */
function createSteadyBranch(requestCountPerRun) {
  const session = new SessionBuilder();
  for (let index = 0; index < 2 * requestCountPerRun; index++) {
    if (index % requestCountPerRun === 0) session.idle(120).addUserMessage("Go.");
    session.tokens = 1000 * (index + 1);
    session.idle(56 / 60).addResponse("Working.");
  }
  return createBranchState(session);
}

function getForecastText(usageOverrides, settings = {}, requestCountPerRun = 6) {
  const usage = { tokens: 70_000, contextWindow: 200_000, compactAbove: 180_000, ...usageOverrides };
  const branch = createSteadyBranch(requestCountPerRun);
  return formatForecast(computeForecast(branch, usage, resolveSettings(new Map(Object.entries(settings)))));
}

test.each([
  [{}, {}, "About 30 requests (30m) until the compaction budget (100k)."],
  [{}, { "compaction.enabled": false }, "About 110 requests (1h 50m) until auto-compaction (180k)."],
  [{ tokens: 170_000 }, {}, "About 10 requests (10m) until auto-compaction (180k)."],
  [{ compactAbove: undefined }, {}, "About 130 requests (2h 10m) until the window limit (200k)."],
  [{ tokens: 190_000 }, {}, "No tokens remain before auto-compaction (180k)."],
  [{ contextWindow: 0 }, {}, "No forecast: the window size is unknown."],
])("with usage %j and settings %j, the forecast is %j", (usage, settings, expected) => {
  expect(getForecastText(usage, settings)).toBe(expected);
});

test("two requests are not extrapolated", () => {
  expect(getForecastText({}, {}, 1)).toContain("too few requests");
});
