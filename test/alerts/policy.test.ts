import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { WindowUsage } from "../../src/accounting/window-usage.ts";
import { getTokenLimit } from "../../src/accounting/window-usage.ts";
import {
  type AlertState,
  evaluateAlertPolicy,
  findDueCostThreshold,
  type PolicyInput,
  resolveThresholds,
} from "../../src/alerts/policy.ts";
import { resolveSettings } from "../../src/settings/fields.ts";
import { createUsage } from "./support.ts";

const DEFAULTS = resolveSettings(new Map()).alerts;

describe("resolveThresholds", () => {
  test.each([
    ["the default", undefined, createUsage(0), [100_000, 174_435]],
    ["a small window", undefined, createUsage(0, 32_768), [14_745, 15_564]],
    ["a small window without compaction", undefined, createUsage(0, 32_768, false), [29_491, 31_129]],
    ["a window smaller than the reserve", undefined, createUsage(0, 8192), [7372, 7782]],
    ["no model", 5000, createUsage(0, 0), []],
    [
      "a list in any order and unit",
      ["75%", " 0.1 M", "120K", 100_000],
      createUsage(0),
      [100_000, 120_000, 150_000, 174_435],
    ],
    ["a threshold just below compaction", 180_000, createUsage(0), [180_000, 181_808]],
    ["a threshold that compaction would pre-empt", "95%", createUsage(0), [165_254, 174_435]],
  ])("%s", (_case, thresholdTokens, usage, expected) => {
    expect(resolveThresholds({ ...DEFAULTS, thresholdTokens }, usage).map(({ tokens }) => tokens)).toEqual(expected);
  });

  test("the urgent threshold can be disabled", () => {
    expect(resolveThresholds({ ...DEFAULTS, urgent: false }, createUsage(0))).toEqual([
      { tokens: 100_000, urgent: false },
    ]);
  });

  test("thresholds ascend and stay below the token limit, and only the last is urgent", async () => {
    const tokenCounts = fc.array(fc.integer({ min: 1, max: 300_000 }), { minLength: 1 });
    const contextWindows = fc.integer({ min: 1000, max: 300_000 });
    const property = fc.property(
      tokenCounts,
      contextWindows,
      fc.boolean(),
      (thresholdTokens, contextWindow, isCompactionEnabled) => {
        const usage = createUsage(0, contextWindow, isCompactionEnabled);
        const thresholds = resolveThresholds({ ...DEFAULTS, thresholdTokens }, usage);
        thresholds.forEach(({ tokens, urgent }, index) => {
          expect(tokens).toBeLessThan(thresholds[index + 1]?.tokens ?? getTokenLimit(usage));
          expect(urgent && index < thresholds.length - 1).toBe(false);
        });
      },
    );
    await fc.assert(property, { seed: 1 });
  });
});

/** Evaluates one sample per second. Returns the alerts as [second, threshold tokens]. */
function simulateAlerts(samples: (number | WindowUsage | undefined)[], input: Partial<PolicyInput> = {}) {
  let state: AlertState = {};
  return samples.flatMap((sample, second) => {
    const usage = typeof sample === "object" ? sample : createUsage(sample ?? 0);
    const decision = evaluateAlertPolicy(state, {
      tokens: sample === undefined ? undefined : usage.tokens,
      thresholds: resolveThresholds({ ...DEFAULTS, thresholdTokens: ["100k", "140k"] }, usage),
      nowMs: second * 1000,
      cooldownMs: 0,
      ...input,
    });
    state = decision.state;
    return decision.fire ? [[second, decision.fire.tokens]] : [];
  });
}

describe("evaluateAlertPolicy", () => {
  test.each([
    ["fires at the threshold, once", [99_999, 100_000, 120_000], { 1: 100_000 }],
    ["fires for each threshold", [110_000, 150_000, 175_000, 180_000], { 0: 100_000, 1: 140_000, 2: 174_435 }],
    ["gives one alert for several thresholds", [175_000, 175_000], { 0: 174_435 }],
    ["re-arms on a decrease", [110_000, 50_000, 110_000], { 0: 100_000, 2: 100_000 }],
    ["re-arms only the thresholds above the usage", [150_000, 110_000, 150_000], { 0: 140_000, 2: 140_000 }],
    ["treats a small oscillation as one crossing", [101_000, 99_000, 101_000], { 0: 100_000 }],
    ["does not re-arm while the size is unknown", [110_000, undefined, 110_000], { 0: 100_000 }],
    ["is urgent after a switch to a small model", [110_000, createUsage(110_000, 32_768)], { 0: 100_000, 1: 15_564 }],
  ])("%s", (_case, samples, expected) => {
    expect(Object.fromEntries(simulateAlerts(samples))).toEqual(expected);
  });

  test("a small decrease re-arms with ignoreHysteresis", () => {
    expect(simulateAlerts([101_000, 99_000, 101_000], { ignoreHysteresis: true })).toHaveLength(2);
  });

  test("a crossing inside the cooldown waits for its end, unless usage has decreased by then", () => {
    expect(simulateAlerts([110_000, 150_000, 150_000, 150_000], { cooldownMs: 3000 }).at(-1)).toEqual([3, 140_000]);
    expect(simulateAlerts([110_000, 150_000, 150_000, 20_000], { cooldownMs: 3000 })).toHaveLength(1);
  });

  test("the urgent alert ignores the cooldown", () => {
    const alerts = simulateAlerts([110_000, 175_000], { cooldownMs: 60_000 });
    expect(Object.fromEntries(alerts)).toEqual({ 0: 100_000, 1: 174_435 });
  });

  test("a deferred crossing stays armed", () => {
    const thresholds = resolveThresholds(DEFAULTS, createUsage(0));
    const input = { tokens: 110_000, thresholds, nowMs: 0, cooldownMs: 0 };
    const deferred = evaluateAlertPolicy({}, { ...input, isDeferred: true });
    expect(deferred.fire).toBeUndefined();
    expect(evaluateAlertPolicy(deferred.state, input).fire?.tokens).toBe(100_000);
  });

  test("other alerts are a cooldown apart, and an urgent crossing always alerts at once", async () => {
    const property = fc.property(fc.array(fc.nat(170_000)), fc.nat(5), (samples, cooldownSeconds) => {
      const alerts = simulateAlerts([...samples, 180_000], { cooldownMs: cooldownSeconds * 1000 });
      expect(alerts.pop()).toEqual([samples.length, 174_435]);
      for (const [index, [second]] of alerts.slice(1).entries())
        expect(second - alerts[index][0]).toBeGreaterThanOrEqual(cooldownSeconds);
    });
    await fc.assert(property, { seed: 1 });
  });
});

test.each([
  ["no threshold", undefined, 9, 0, undefined],
  ["below the threshold", 5, 4.99, 0, undefined],
  ["at the threshold", 5, 5, 0, 5],
  ["already alerted", 5, 9, 5, undefined],
  ["several passed at once, in any order", [20, 5, 10], 12, 0, 10],
  ["the next of a list", [5, 10], 10.5, 5, 10],
])("findDueCostThreshold: %s", (_title, costThreshold, costDollars, alertedDollars, expected) => {
  expect(findDueCostThreshold(costThreshold, costDollars, alertedDollars)).toBe(expected);
});
