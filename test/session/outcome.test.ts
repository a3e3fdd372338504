import { expect, test } from "vitest";
import { extractFailureLines, getOutcome } from "../../src/session/outcome.ts";

const getStatus = (command, text, isError = false) =>
  getOutcome({
    message: { role: "toolResult", content: [{ type: "text", text }], isError },
    call: { name: "bash", arguments: { command } },
  }).status;

test.each([
  ["make", "x\n\nCommand exited with code 2", true, "exit 2"],
  ["sleep 9", "\n\nCommand timed out after 1 seconds", true, "timed out"],
  ["npm test 2>&1 | tail -60", "Tests  40 failed | 2 passed", false, "failures in output"],
  ["npm test 2>&1 | tail -60", "Tests  0 failed | 42 passed", false, "ok"],
  ["cat old.log | tail", "Tests  40 failed", false, "ok"],
  ["npm test", "✓ reports 3 errors", false, "ok"],
])("%s with output %j", (command, text, isError, expected) => {
  expect(getStatus(command, text, isError)).toBe(expected);
});

test("the key lines of a failure are its first errors and its totals", () => {
  const output = [
    "compiling",
    ...Array.from({ length: 30 }, (_, index) => `FAIL case ${index}`),
    "30 failed",
    "took 3s",
  ].join("\n");
  expect(extractFailureLines(output, 3)).toEqual(["FAIL case 0", "FAIL case 1", "30 failed"]);
});
