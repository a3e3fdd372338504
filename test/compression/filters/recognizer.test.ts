import { expect, test } from "vitest";
import { createLogLine, filterText, generateLines } from "./support.ts";

const testOutput = generateLines(30, (index) => createLogLine(index, `INFO ✓ step ${index}`));

test.each([
  ["pytest", `=== FAILURES ===\n___ test_a ___\n--- Captured stdout call ---\n${testOutput}`],
  [
    "pytest, below a heading that the test printed",
    `1 failed in 0.1s\n- Captured stdout call -\n== a ==\n${testOutput}`,
  ],
  ["pytest -s", `t.py::a \n${testOutput}FAILED\n1 failed in 0.1s`],
  ["cargo", `---- a stdout ----\n${testOutput}\ntest result: FAILED. 0 passed`],
  ["go", `=== RUN   TestA\n${testOutput}--- FAIL: TestA (0.00s)`],
  ["vitest", ` RUN  v3.2.7\nstdout | a.test.ts > a\n${testOutput}`],
  ["mocha", `    ✔ opens\n${testOutput}    1) syncs\n  1 passing (2ms)`],
  ["RSpec", `  opens\n${testOutput}  adds (FAILED - 1)\n2 examples, 1 failure`],
  ["XCTest", `Test Case 'A.b' started.\n${testOutput}Test Case 'A.b' failed (0.1 seconds).`],
])("keeps the captured output of a test under %s", async (_tool, output) => {
  expect(await filterText(output)).toContain(testOutput.trim());
});

test.each([
  "✔  nx run api:test  [local cache]",
  "✔  nx run api:lint  [existing outputs match the cache, left as is]",
  "✔ api tests (cached)",
  "✔ migrates (skipped)",
  "✔ lint - skipped",
  "✔ build:web UP-TO-DATE",
])("keeps a step that did not run: %s", async (step) => {
  const passes = generateLines(9, (index) => `✔ returns the cached value ${index}`);
  expect(await filterText(`${passes}${step}\n${passes}18 passed`)).toBe(`${step}\n18 passed`);
});
