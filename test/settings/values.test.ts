import { expect, test } from "vitest";
import { parseSettingValue } from "../../src/settings/values.ts";

const parse = (key, input) => parseSettingValue(key, input, "user");

test.each([
  ["alerts.costThreshold", "$5", 5],
  ["alerts.costThreshold", "$ 2.50", 2.5],
  ["alerts.costThreshold", "5 USD", 5],
  ["alerts.costThreshold", ".5", 0.5],
  ["alerts.costThreshold", "5,10", [5, 10]],
  ["alerts.costThreshold", "10,50,100", [10, 50, 100]],
  ["alerts.costThreshold", "$50,$100", [50, 100]],
  ["alerts.costThreshold", "[$5, $10]", [5, 10]],
  ["alerts.costThreshold", ["$5", 10], [5, 10]],
  ["alerts.costThreshold", "$1,000", 1000],
  ["alerts.costThreshold", "Off", null],
  ["alerts.thresholdTokens", "120000", 120_000],
  ["alerts.thresholdTokens", "128,500", 128_500],
  ["alerts.thresholdTokens", "120 K tokens", "120k"],
  ["alerts.thresholdTokens", "50k,75 %", ["50k", "75%"]],
  ["alerts.thresholdTokens", "50000,100000", [50_000, 100_000]],
  ["alerts.thresholdTokens", "50,000, 100,000", [50_000, 100_000]],
  ["compaction.budgetTokens", "1_000_000", 1_000_000],
  ["compaction.budgetTokens", "0.125M", "0.125m"],
  ["pruning.keepRecentTokens", "7.5k", 7500],
  ["alerts.cooldownMs", "1,500", 1500],
  ["alerts.cooldownMs", "250ms", 250],
  ["alerts.longRunMs", "1.5 min", 90_000],
  ["alerts.longRunMs", "2h", 7_200_000],
  ["alerts.volume", "50%", 0.5],
  ["alerts.sound", " No", false],
  ["compression.engine", " TOKF", "tokf"],
  ["alerts.soundFile", "My  Sounds/A.wav", "My  Sounds/A.wav"],
])("%s accepts %j", (key, input, expected) => {
  expect(parse(key, input)).toEqual(expected);
});

test.each([
  ["alerts.costThreshold", "50,100"],
  ["alerts.costThreshold", "0,5"],
  ["alerts.costThreshold", "€5"],
  ["alerts.costThreshold", "1 000"],
  ["alerts.costThreshold", -5],
  ["alerts.costThreshold", ""],
  ["alerts.thresholdTokens", "1,5k"],
  ["alerts.thresholdTokens", "100.000"],
  ["alerts.thresholdTokens", "120 500"],
  ["alerts.thresholdTokens", "150%"],
  ["alerts.thresholdTokens", 0.75],
  ["compaction.budgetTokens", "50k,75%"],
  ["pruning.keepRecentTokens", "10%"],
  ["alerts.cooldownMs", -1],
  ["alerts.volume", "50"],
  ["alerts.volume", "%"],
  ["alerts.sound", "loud"],
  ["compression.engine", "zip"],
])("%s rejects the invalid or ambiguous value %j, and quotes it", (key, input) => {
  expect(() => parse(key, input)).toThrow(
    new RegExp(`^${key} must be .+, not ${RegExp.escape(JSON.stringify(input))}$`),
  );
});

test.each([
  ["cooldown_ms", "(did you mean alerts.cooldownMs?)"],
  ["pruning", "pruning must be an object of settings, such as pruning.enabled"],
  ["__proto__", "__proto__ is not a setting"],
])("the key %s is rejected", (key, message) => {
  expect(() => parse(key, true)).toThrow(message);
});
