import { afterEach, describe, expect, test, vi } from "vitest";
import {
  estimateRebuildCost,
  getCacheLifetimeMs,
  getPromptRates,
  isCacheCold,
} from "../../src/accounting/prompt-cache.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

const BASE_RATES = { input: 3, cacheRead: 0.3, cacheWrite: 3.75 };
const createTier = (inputTokensAbove, input) => ({ inputTokensAbove, input, cacheRead: input / 10, cacheWrite: 0 });
const MODEL = {
  cost: { ...BASE_RATES, tiers: [createTier(200_000, 10), createTier(500_000, 20)] },
  promptCache: { short: 600, long: 7200 },
};

afterEach(() => vi.unstubAllEnvs());

test.each([
  [200_000, BASE_RATES],
  [200_001, { input: 10, cacheRead: 1, cacheWrite: 10 }],
  [600_000, { input: 20, cacheRead: 2, cacheWrite: 20 }],
])("a prompt of %d tokens has the rates of its tier", (promptTokens, expected) => {
  expect(getPromptRates(MODEL, promptTokens)).toEqual(expected);
});

test("a rebuild costs the difference between a write and a read, and nothing without a cache discount", () => {
  expect(estimateRebuildCost(MODEL, 300_000, 100_000)).toBeCloseTo(0.9);
  expect(estimateRebuildCost({ cost: { input: 3, cacheRead: 0, cacheWrite: 0 } }, 100_000)).toBe(0);
  expect(estimateRebuildCost(undefined, 100_000)).toBe(0);
});

test("PI_CACHE_RETENTION selects the lifetime and the write rate", () => {
  vi.stubEnv("PI_CACHE_RETENTION", undefined);
  expect([getCacheLifetimeMs(MODEL), getCacheLifetimeMs({})]).toEqual([600_000, 300_000]);
  vi.stubEnv("PI_CACHE_RETENTION", "long");
  expect([getCacheLifetimeMs(MODEL), getPromptRates(MODEL, 0).cacheWrite]).toEqual([7_200_000, 6]);
});

describe("isCacheCold", () => {
  const createSession = () => new SessionBuilder().addUserMessage("Go.").addResponse("Done.");
  const isColdAfter = ({ entries }, minutes) =>
    isCacheCold(entries, MODEL, Date.parse(entries[1].timestamp) + minutes * 60_000);

  test("is true before the first response and after the model's lifetime", () => {
    expect(isCacheCold([], MODEL)).toBe(true);
    expect([isColdAfter(createSession(), 9), isColdAfter(createSession(), 11)]).toEqual([false, true]);
  });

  test("counts from pi's latest cache warming, but not from a failed request", () => {
    const warmed = createSession().idle(9);
    warmed.entry("usage", { kind: "cache_warm" });
    expect([isColdAfter(warmed, 18), isColdAfter(warmed, 20)]).toEqual([false, true]);
    const failed = createSession().idle(9);
    expect(isColdAfter(failed.addResponse("", [], { with: { stopReason: "error" } }), 11)).toBe(true);
  });

  test("is true while another model is selected", () => {
    const session = createSession();
    session.entry("model_change", { provider: "scripted", modelId: "other" });
    expect(isColdAfter(session, 1)).toBe(true);
    session.entry("model_change", { provider: "scripted", modelId: "scripted" });
    expect(isColdAfter(session, 1)).toBe(false);
  });
});
