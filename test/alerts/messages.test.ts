import { describe, expect, test } from "vitest";
import { createRunAlert, createThresholdAlert, formatAlertText, formatStatusLine } from "../../src/alerts/messages.ts";
import { createUsage } from "./support.ts";

const THRESHOLD = { tokens: 100_000, urgent: false };
const URGENT_THRESHOLD = { tokens: 174_435, urgent: true };

const createAlert = (options: object, usage = createUsage(120_000), threshold = THRESHOLD) =>
  createThresholdAlert(threshold, usage, {
    prunableTokens: 0,
    isCompactionAutomatic: false,
    compactsBetweenRunsOnly: false,
    compactedTokens: undefined,
    isDefaultThreshold: true,
    ...options,
  });

describe("createThresholdAlert", () => {
  test("suggests pruning only if the saving is significant", () => {
    expect(createAlert({ prunableTokens: 41_000 }).advice).toContain("Run /context-prune to free about 41k tokens, or");
    for (const isCompactionAutomatic of [true, false])
      expect(createAlert({ prunableTokens: 12, isCompactionAutomatic }).advice).not.toContain("prune");
  });

  test.each([THRESHOLD, URGENT_THRESHOLD])("requires no command while compaction is automatic (%j)", (threshold) => {
    const { advice } = createAlert({ isCompactionAutomatic: true }, createUsage(180_000), threshold);
    expect(advice).toContain("will be compacted automatically");
    expect(advice).not.toContain("/");
  });

  test("reports the compaction that resolved the crossing", () => {
    const options = { isCompactionAutomatic: true, compactedTokens: 31_000 };
    expect(formatAlertText(createAlert(options))).toMatch(/reached 120,000.*compacted to about 31k.*will not alert/);
    expect(createAlert({ ...options, isDefaultThreshold: false }).advice).not.toContain("will not alert");
  });

  test.each([
    [createUsage(180_000), "auto-compaction is near"],
    [createUsage(195_000), "auto-compaction is due"],
    [createUsage(195_000, 200_000, false), "overflow is near"],
    [createUsage(278_000), "over the window"],
  ])("an urgent headline matches the usage (%#)", (usage, expected) => {
    expect(createAlert({}, usage, URGENT_THRESHOLD).headline).toContain(expected);
  });
});

test("a run alert suggests /compact only on request", () => {
  const formatText = (suggestsCompaction: boolean) =>
    formatAlertText(
      createRunAlert("finished", createUsage(120_000), { runMs: 720_000, summary: undefined, suggestsCompaction }),
    );
  expect(formatText(true)).toMatch(/^The run finished after 12m\..*consider \/compact/);
  expect(formatText(false)).not.toContain("/compact");
});

test.each([
  ["measured usage", createUsage(42_000), {}, "context 42k/200k"],
  ["usage after a prune", { ...createUsage(42_000), exact: false }, {}, "context ~42k/200k"],
  ["an unknown window", createUsage(42_000, 0), {}, "context 42k"],
  [
    "every warning",
    createUsage(120_000),
    { reached: THRESHOLD, isStuck: true, mutedMs: 1_800_000 },
    "! context 120k/200k, over 100k, run looks stuck, muted for 30m",
  ],
])("the status line shows %s", (_title, usage, state, expected) => {
  expect(formatStatusLine(usage, { reached: undefined, isStuck: false, mutedMs: 0, ...state })).toBe(expected);
});
