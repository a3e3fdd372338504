import { describe, expect, test } from "vitest";
import { compressOutput } from "../../../../src/compression/compress.ts";
import { getOutputFixture } from "../../support.ts";
import { filterText, generateLines } from "../support.ts";

const checkMarks = generateLines(5, (index) => ` ✓ lane ${index}`);

test.each([
  [
    "cargo: check marks in a message",
    `running 1 test\nlanes differ:\n${checkMarks}test result: FAILED. 0 passed`,
    "✓ lane 2",
  ],
  ["cargo: error codes after tail", "error[E0599]: x\nSome errors have detailed explanations: E0004, E0599.", "E0004"],
  [
    "cargo: the lint name under -D warnings",
    " --> src/lib.rs:5:5\n  = help: for further information visit https://x/index.html#needless_return\n  = note: `-D clippy::needless-return`",
    "clippy::needless_return",
  ],
  ["CTest: check marks that a test printed", `1/1 Test #1: a ...***Failed\n${checkMarks}`, "✓ lane 2"],
  [
    "docker: a cached step of the classic builder",
    "Step 2/2 : RUN npm test\n ---> Using cache\n ---> 0123456789ab",
    "Using cache",
  ],
  [
    "gcc: the library call that caused a template error",
    "/usr/include/v.h:1:1:   required from ‘push_back’\na.cpp:7:1:   required from here\n/usr/include/n.h:2:1: error: deleted",
    "push_back",
  ],
  [
    "gcc: the operator below Clang's error in a header",
    "/usr/include/a.h:1:1: error: invalid operands\n  last - first\n  ~~~~ ^ ~~~~~",
    "last - first",
  ],
  ["jest: a check mark in a message", "  ● presses\n\n    so far:\n     ✓ peeled\nTest Suites: 1 failed", "✓ peeled"],
  ["jest: output after a blank line", "  console.log\n    a\n\n    ✓ paid\nTest Suites: 1 failed", "✓ paid"],
  [
    "Maven: the goal that did not run",
    "[INFO] --- surefire:3.2.5:test (default-test) @ api ---\n[INFO] No tests to run.\n[INFO] BUILD SUCCESS",
    "@ api ---\n[INFO] No tests to run.",
  ],
  [
    "mocha: a check mark in a message",
    "  1 passing (2ms)\n     Error: so far:\n  ✓ peeled\n      at a.js:1:1",
    "✓ peeled",
  ],
  ["mocha: an uncounted check mark", "    ✔ opens\n    ✔ schema 41\n    1) syncs\n  1 passing (2ms)", "schema 41"],
  [
    "pytest: a message that resembles code",
    "=== FAILURES ===\n___ test_a ___\nrows differ:\n    def a\n    row 2",
    "def a\n    row 2",
  ],
  ["pytest: a failure in an interrupted run", "=== test session starts ===\na.py .F [ 9%]", "a.py .F"],
  [
    "RSpec: all titles if their number differs from the example count",
    getOutputFixture("rspec-failures").output.replace("Loan\n", "Loan\n  cache is cold\n"),
    "  cache is cold\n",
  ],
  [
    "tsc: the file table after tail",
    "b.ts:1:1 - error TS1: x\nErrors  Files\n     2  a.ts:1\n     1  b.ts:1",
    "a.ts:1",
  ],
  ["unittest: output after a title", "test_a (t.T) ... checking v7 ... ok\nFAIL\nRan 1 test in 0.1s", "checking v7"],
  ["vitest: a check mark in a message", "⎯⎯⎯ Failed Tests 1 ⎯⎯⎯\nError: so far:\n   ✓ peeled", "✓ peeled"],
  ["vitest: a pass after retries", " RUN  v3.2.7\n ✓ a.test.ts > syncs 4ms (retry x2)\n Test Files  1 passed", "syncs"],
])("keeps, for %s", async (_description, output, expectedText) => {
  expect(await filterText(output)).toContain(expectedText);
});

/** Lines that start with `-|` must be removed, and all others kept. */
async function expectRemovals(annotatedLines: string[]) {
  const output = annotatedLines.map((line) => line.replace(/^-\|/, "")).join("\n");
  expect(await filterText(output)).toBe(annotatedLines.filter((line) => !line.startsWith("-|")).join("\n"));
}

test("Meson: recognizes a test run whose totals omit the zero counts", () =>
  expectRemovals(["-|1/2 app:unit / parse   OK     0.01s", "2/2 app:unit / print   FAIL   0.01s", "Ok: 1", "Fail: 1"]));

test("Terraform: is recognized behind a task runner", async () => {
  const output = generateLines(9, (index) => `aws_subnet.zone${index}: Refreshing state... [id=${index}]`);
  expect((await compressOutput("make plan", output, false)).summary).toBe("Cut 8 progress lines");
});

test("apt: keeps the versions of the requested packages", async () => {
  const packages = (await filterText(getOutputFixture("apt-install").output)).match(/(?<=^Setting up )\S+/gm);
  expect(packages?.sort()).toEqual(["ripgrep", "ruby", "ruby-rspec", "tree"]);
});

test.each(["(cached)", "[no test files]"])("go: counts the packages with the status %s", async (status) => {
  const packages = generateLines(30, (index) => `${status === "(cached)" ? "ok  " : "?   "}\tp${index}\t${status}`);
  const text = await filterText(`${packages}FAIL\tcart\t0.1s`);
  expect(text.match(/p\d+|^\[.*/gm)).toEqual(["p0", "p29", "[30 similar lines in total]"]);
});

describe.each(["NO-SOURCE", "UP-TO-DATE", "SKIPPED", "FROM-CACHE"])("Gradle with the outcome %s", (outcome) => {
  test("keeps every task that is not a prerequisite", () =>
    expectRemovals([
      `-|> Task :app:preBuild ${outcome}`,
      `-|> Task :app:compileDebugUnitTestKotlin ${outcome}`,
      `> Task :app:testDebugUnitTest ${outcome}`,
      `> Task :app:verifyLicenses ${outcome}`,
      "> Task :lib:test",
      `> Task :app:check ${outcome}`,
      "BUILD SUCCESSFUL in 1s",
    ]));

  test.each(["compileTestJava", ":app:compileTestJava", "cTJ"])(
    "keeps a prerequisite requested as %s",
    async (name) => {
      const keptLines = `> Task :app:compileTestJava ${outcome}\n> Task :app:check\nBUILD SUCCESSFUL in 1s`;
      const output = `> Task :app:compileJava ${outcome}\n${keptLines}`;
      expect((await compressOutput(`./gradlew ${name} check`, output, false)).text).toBe(keptLines);
    },
  );

  test("keeps a prerequisite that is the last task of its project", () =>
    expectRemovals([`-|:compileJava ${outcome}`, `:jar ${outcome}`, "", "BUILD SUCCESSFUL in 1s"]));
});

test("Playwright: removes the line reporter's progress for any project", () =>
  expectRemovals([
    "-|[1/3] [chromium] › e2e/a.spec.ts:3:5 › cart › does not fail",
    "-|[2/3] [Mobile Safari] › e2e/a.spec.ts:3:5 › cart › does not fail",
    "[3/3] [firefox] › e2e/a.spec.ts:9:5 › hangs",
  ]));

test("Swift: removes passing tests and suites, and keeps the totals and a test without a result", () =>
  expectRemovals([
    "-|Test Suite 'All tests' started at 2026-11-03 09:00:01.100",
    "-|Test Case 'CartTests.testAdd' started at 2026-11-03 09:00:01.100",
    "-|Test Case 'CartTests.testAdd' passed (0.001 seconds)",
    "-|Test case 'CartTests.testTax()' passed on 'Clone 1 of iPhone 16 - App (71)' (0.002 seconds)",
    "-|Test Suite 'CartTests' passed at 2026-11-03 09:00:01.200",
    "-|\t Executed 2 tests, with 0 failures (0 unexpected) in 0.003 (0.003) seconds",
    "Test Suite 'All tests' passed at 2026-11-03 09:00:01.200",
    "\t Executed 2 tests, with 0 failures (0 unexpected) in 0.003 (0.004) seconds",
    "-|\u{1007C8}  Test parses() started.",
    "\u{1007C8}  Test hangs() started.",
    "-|\u{10105B}  Test parses() passed after 0.001 seconds.",
    "\u{10105B}  Test run with 1 test passed after 0.001 seconds.",
  ]));

test("tape: removes titles without remaining assertions, and frames that repeat the location", () =>
  expectRemovals([
    "-|TAP version 13",
    "-|# parent",
    "-|# child",
    "-|ok 1 a",
    "# caps",
    "-|ok 2 b",
    "not ok 3 c",
    "    at: Test.<anonymous> (/app/t.js:4:3)",
    "-|    stack: |-",
    "-|      Error: c",
    "-|          at Test.<anonymous> (/app/t.js:4:3)",
    "          at helper (/app/h.js:1:1)",
    "-|# last",
    "-|ok 4 d",
    "",
    "1..4",
    "# tests 4",
    "# pass  3",
  ]));

test("Terraform: keeps the plan, completed changes and unfinished operations", () =>
  expectRemovals([
    "-|data.aws_ami.base: Reading...",
    "-|data.aws_ami.base: Read complete after 1s [id=ami-1]",
    '-|module.net.aws_subnet.a["eu west"]: Refreshing state... [id=subnet-1]',
    "aws_vpc.main: Refreshing state... [id=vpc-1]",
    "OpenTofu will perform the following actions:",
    ...["a", "b"].flatMap((name) => [
      `  # aws_instance.${name} will be created`,
      ...generateLines(6, (index) => `      + attribute_${index} = (known after apply)`)
        .trimEnd()
        .split("\n"),
      `        ${"=".repeat(50)}`,
    ]),
    "Plan: 2 to add, 0 to change, 0 to destroy.",
    "-|aws_instance.a: Creating...",
    "aws_instance.b: Creating...",
    "-|aws_instance.b: Still creating... [10s elapsed]",
    "aws_instance.a: Creation complete after 12s [id=i-1]",
    "aws_instance.b: Still creating... [20s elapsed]",
  ]));

test("xcodebuild: removes commands of any length, and keeps the heading above a step's output", () =>
  expectRemovals([
    "-|CompileC /b/a.o /s/a.m normal arm64 objective-c (in target 'App' from project 'App')",
    "-|    cd /s",
    `-|    /usr/bin/clang ${"-I/some/path ".repeat(300)}`,
    "-|",
    "PhaseScriptExecution Lint /b/Script.sh (in target 'App' from project 'App')",
    "-|    /bin/sh -c /b/Script.sh",
    "swiftlint: command not found",
  ]));
