import { expect, test } from "vitest";
import { createCallObservation } from "../../src/alerts/call-observation.ts";

const observeCall = (name: string, args: object, text: string, isError = true) =>
  createCallObservation(
    { type: "toolCall", id: "", name, arguments: args },
    { role: "toolResult", toolCallId: "", toolName: name, content: [{ type: "text", text }], isError, timestamp: 0 },
    "/project",
  );
const getOutputHash = (output: string) => observeCall("bash", { command: "npm test" }, output).resultHash;

test.each([
  ["1 failed in 0.52s", "1 failed in 61.03s (0:01:01)"],
  ["Time: 1.234 s, estimated 2 s", "Time: 12.9 s, estimated 13 s"],
  ["✕ adds (5 ms)", "✕ adds"],
  ["Start at 09:59:58\nDuration 980ms", "Start at 10:00:03\nDuration 1.02s"],
  ["Duration  2.35s (tests 82%, transform 8%)", "Duration  1.97s (transform 51%, tests 40%)"],
  ["   × a 64ms\n   ✓ slow 767ms\n1 failed", "   × a 4ms\n1 failed"],
  ["real\t0m1.204s", "real\t1m0.000s"],
  ["BUILD FAILED in 59s", "BUILD FAILED in 1m 2s"],
  ["# duration_ms 41.2", "# duration_ms 7"],
  ["Time: 0.012", "Time: 1,5"],
  ["Finished in 0.02 seconds", "Finished in 1 minute 3.5 seconds"],
  ["2027-01-08T23:59:59.120Z refused", "2027-01-09T00:00:04.007Z refused"],
  ["[2027-01-08 23:59:59,120] refused", "[2027-01-09 00:00:04,007] refused"],
  ["Fri Jan  8 11:59:59 PM UTC 2027", "Sat Jan  9 12:00:01 AM UTC 2027"],
  ["Date: Fri, 08 Jan 2027 23:59:59 GMT", "Date: Sat, 09 Jan 2027 00:00:04 GMT"],
  ["time:10:00:01 down", "time:10:02:02 down"],
  ["_logs/2027-01-08T10_36_04_120Z-debug-0.log", "_logs/2027-01-08T10_37_11_903Z-debug-0.log"],
  ['{"ts":1799404564120,"elapsed":3}', '{"ts":1799404569001,"elapsed":14}'],
  ["Full output: /tmp/pi-bash-0a1b2c3d4e5f6a7b.log", "Full output: /tmp/pi-bash-ffee00112233aabb.log"],
  ["(node:412) <Cart at 0x7f3a2c1d9e50>", "(node:977) <Cart at 0x7f99aa10bb20>"],
  ["FAIL a.test\nFAIL b.test", "FAIL b.test\nFAIL a.test"],
])("%j equals %j", (first, second) => expect(getOutputHash(first)).toBe(getOutputHash(second)));

test.each([
  ["3 failed, 9 passed in 1s", "2 failed, 10 passed in 1s"],
  ["cart.ts:12:34: error", "cart.ts:15:34: error"],
  ["  12:10  error  no-undef", "  15:10  error  no-undef"],
  ["expected 1.5, received 2.5", "expected 1.5, received 2.25"],
  ["3 mismatches, 2 skipped", "4 mismatches, 2 skipped"],
  ["not ready: 40% done", "not ready: 45% done"],
  ["/shop/tmp/first.test.js", "/shop/tmp/second.test.js"],
])("%j differs from %j", (first, second) => expect(getOutputHash(first)).not.toBe(getOutputHash(second)));

test("a duration distinguishes two edits, but not two commands", () => {
  const getCallHash = (name: string, args: object) => observeCall(name, args, "").callHash;
  expect(getCallHash("bash", { command: "sleep 5; make" })).toBe(getCallHash("bash", { command: "sleep 10; make" }));
  expect(getCallHash("edit", { path: "a", newText: "5ms" })).not.toBe(
    getCallHash("edit", { path: "a", newText: "9ms" }),
  );
});

test("a command that writes a different duration to a file is a different call", () => {
  const [first, second] = [5, 9].map((seconds) =>
    observeCall("bash", { command: `sed -i 's/timeout=.*/timeout=${seconds}/' app.cfg` }, "", false),
  );
  expect(first.callHash).not.toBe(second.callHash);
});

test("a failure counts although a pipe hides its exit code", () => {
  expect(observeCall("bash", { command: "npm test | tail" }, "Tests: 2 failed", false).failed).toBe(true);
});
