import { beforeEach, expect, test, vi } from "vitest";
import { findMatchingLines } from "../../src/recall/match-pattern.ts";

const BACKTRACKING_INPUT = [`${"a".repeat(60)}!`, "^(a+)+$"] as const;

// The real timeout would expire on an overloaded machine.
beforeEach(() => void vi.spyOn(AbortSignal, "timeout").mockReturnValue(new AbortController().signal));

test.each([
  ["(?i)^TOTAL", [1]],
  ["sum(a, b)", [0]],
  ["sum(", [0]],
])("%s matches as a regular expression or as text", async (pattern, expected) => {
  expect([...(await findMatchingLines("sum(a, b)\ntotal", pattern))]).toEqual(expected);
});

test("an invalid pattern that no line contains is refused with its cause", async () => {
  await expect(findMatchingLines("total", "(")).rejects.toThrow("Unterminated group");
});

test("a backtracking pattern times out", async () => {
  vi.mocked(AbortSignal.timeout).mockReturnValue(AbortSignal.abort());
  await expect(findMatchingLines(...BACKTRACKING_INPUT)).rejects.toThrow('pattern "^(a+)+$" timed out after 5000 ms.');
});

test("an abort stops a backtracking pattern", async () => {
  const controller = new AbortController();
  const matching = findMatchingLines(...BACKTRACKING_INPUT, controller.signal);
  controller.abort();
  await expect(matching).rejects.toThrow("aborted");
});
