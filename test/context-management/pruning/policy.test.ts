import { describe, expect, test } from "vitest";
import {
  canReplaceCompaction,
  decideAutoPrune,
  isCompactionUnnecessary,
  resolveKeepRecentTokens,
} from "../../../src/context-management/pruning/policy.ts";
import { createReadExchange } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";
import { createSession, findCandidates } from "./support.ts";

const createUsage = (tokens, contextWindow = 100_000, overrides = {}) => ({
  tokens,
  contextWindow,
  compactAbove: contextWindow - 16_384,
  basis: "provider",
  ...overrides,
});

describe("decideAutoPrune", () => {
  test.each([
    ["supersededSuffices", 85_000, 25_000, 30_000],
    ["allCandidates", 95_000, 25_000, 30_000],
    ["allCandidates", 85_000, 0, 20_000],
    ["savingTooSmall", 85_000, 9000, 10_000],
    ["stillAboveLimit", 120_000, 10_000, 20_000],
  ])("%s at %d tokens, with %d superseded and %d old", (expected, tokens, supersededTokens, oldTokens) => {
    const candidates = [
      { reason: "superseded", savedTokens: supersededTokens },
      { reason: "oldOutput", savedTokens: oldTokens },
    ];
    expect(decideAutoPrune(candidates, createUsage(tokens)).reason).toBe(expected);
  });

  test("prunes nothing without a compaction threshold", () => {
    const candidates = [{ reason: "oldOutput", savedTokens: 5000 }];
    expect(decideAutoPrune(candidates, createUsage(7000, 8192))).toEqual({ reason: "noThreshold" });
  });

  test("prunes duplicates before an older unique result", async () => {
    const session = createSession(createReadExchange("unique.ts"), ...Array(5).fill(createReadExchange("same.ts")));
    const usage = createUsage(session.tokens, 16_000, { compactAbove: session.tokens - 100 });
    const { candidates } = decideAutoPrune(await findCandidates(session), usage);
    expect(candidates.map(({ part }) => part.label)).toEqual(Array(4).fill("read same.ts"));
  });
});

test.each([
  [20_000, true, 200_000, 20_000],
  [20_000, true, 64_000, 20_000],
  [20_000, true, 32_768, 4096],
  [20_000, true, 8192, 2048],
  [20_000, true, 0, 20_000],
  [12_000, false, 32_768, 12_000],
  [20_000, false, 32_768, 4096],
])("keepRecentTokens %d (default: %s) in a window of %d is %d", (configured, isDefault, contextWindow, expected) => {
  expect(resolveKeepRecentTokens(configured, isDefault, createUsage(0, contextWindow))).toBe(expected);
});

test.each([
  ["threshold", "error", true],
  ["manual", "stop", false],
  ["overflow", "stop", true],
  ["overflow", "error", false],
  ["overflow", "length", false],
])("a %s compaction after stop reason %s can be replaced: %s", (reason, stopReason, expected) => {
  const { entries } = new SessionBuilder().addUserMessage("Go.").addResponse("Done.", [], { with: { stopReason } });
  expect(canReplaceCompaction(reason, entries)).toBe(expected);
});

test.each([
  ["pi's count predates a sufficient prune", createUsage(40_000), 3, true, true],
  ["pi estimates the unpruned history", createUsage(40_000, 100_000, { basis: "estimate" }), 3, false, true],
  ["the prune was insufficient", createUsage(90_000), 3, true, false],
  ["pi's count is current", createUsage(40_000), 3, false, false],
  ["nothing is pruned", createUsage(40_000), 0, true, false],
])("isCompactionUnnecessary where %s", (_title, usage, stubCount, isUsageStale, expected) => {
  expect(isCompactionUnnecessary(usage, { stubCount, isUsageStale })).toBe(expected);
});
