import { describe, expect, test } from "vitest";
import { estimateTextTokens } from "../../src/accounting/estimate.ts";
import { compressShellResult, MAX_ORIGINAL_LENGTH } from "../../src/compression/compress-result.ts";
import { compressFixture, generateLines, getOutputFixture, getSentText } from "./support.ts";

const generatePassingLines = (count: number) => generateLines(count, (index) => ` ✓ adds item ${index} to the cart`);

test("the result ends with pi's notice and a marker that counts the removed lines", async () => {
  expect(
    await getSentText({ command: "npm test", output: `${generatePassingLines(40)}1 failed\n`, exitCode: 1 }),
  ).toMatch(/^1 failed\n\nCommand exited with code 1\n\n\[Cut 40 passing lines; context_recall \d+\]$/);
});

test("unrecognized prose from a failed command is unchanged", async () => {
  const output = "The licence server declined the seat request.\nAsk the holder of seat 4 to sign out.\n";
  expect(await compressFixture({ command: "npm test", output, exitCode: 1 })).toBeUndefined();
});

test("a failing suite piped to tail keeps its failures, though it exits 0", async () => {
  expect(await getSentText(getOutputFixture("vitest-failures-tail"))).toContain(
    "AssertionError: expected 88 to be 875",
  );
});

test("an import error during pytest's collection is kept with its file", async () => {
  expect(await getSentText(getOutputFixture("pytest-collection-errors"))).toMatch(
    /tests\/test_grading\.py:2: in <module>\n.*\nE +ImportError: cannot import name 'protein_band'/,
  );
});

test("a pytest failure is reported once, under the id that reruns it", async () => {
  const sentText = await getSentText(getOutputFixture("pytest-many-failures"));
  expect(sentText.match(/\S*test_overfill_is_refused/g)).toEqual(["tests/test_silo.py::test_overfill_is_refused"]);
});

test.each(["ls-la", "git-log", "git-diff", "npm-install"])("%s is unchanged", async (name) => {
  expect(await compressFixture(getOutputFixture(name))).toBeUndefined();
});

test("a saving that consists only of separators and padding is rejected", async () => {
  const output = generateLines(6, (index) => `${"─".repeat(120)}\nsection ${index}`);
  expect(await compressFixture({ command: "npm test", output, exitCode: 0 })).toBeUndefined();
});

test("binary output is unchanged", async () => {
  expect(
    await compressFixture({ command: "npm test", output: `${generatePassingLines(40)}\0`, exitCode: 0 }),
  ).toBeUndefined();
});

test("a very long line is kept intact", async () => {
  const longLine = "a ".repeat(10_000).trim();
  expect(
    await getSentText({ command: "npm test", output: `${generatePassingLines(900)}${longLine}\n`, exitCode: 0 }),
  ).toContain(longLine);
});

describe("a result that pi truncated", () => {
  const ROWS = generateLines(5000, (index) => `${index} | row`);
  const TRUNCATION_NOTICE = "[Showing lines 9-1008 of 1008. Full output: /tmp/pi-bash-0a1b.log]";

  function createTruncatedCall(output: string) {
    const notices = `\n\n${TRUNCATION_NOTICE}\n\nCommand exited with code 1`;
    const tail = output.split("\n").slice(-1000).join("\n");
    return { command: "npm test", text: tail + notices, fullText: output + notices, isError: true };
  }

  test("is compressed from the full text, and its saving is counted from the truncated text", async () => {
    const output = `Error: config.json is missing\n${generatePassingLines(5000)}1 failed\n`;
    const call = createTruncatedCall(output);
    const { text, original } = await compressShellResult(call);
    expect(text).toContain(
      "Error: config.json is missing\n1 failed\n\n[Full output: /tmp/pi-bash-0a1b.log]\n\nCommand exited",
    );
    const savedTokens = estimateTextTokens(call.text) - estimateTextTokens(text);
    expect(original).toMatchObject({ text: output, isFullLog: true, savedTokens });
    expect(text.endsWith(` ${original.id}]`)).toBe(true);
  });

  test("keeps pi's truncation if the compressed full text is larger", async () => {
    const { text, original } = await compressShellResult(
      createTruncatedCall(`${ROWS}${generatePassingLines(990)}1 failed\n`),
    );
    expect(text).toContain(`4999 | row\n1 failed\n\n${TRUNCATION_NOTICE}`);
    expect(text).not.toContain("\n100 | row");
    expect(original.isFullLog).toBe(false);
  });

  test("keeps an early error if the compressed full text is larger", async () => {
    const call = createTruncatedCall(`starting\nError: config.json is missing\n${ROWS}`);
    const { text } = await compressShellResult(call);
    expect(text).toMatch(
      /Error: config\.json is missing\n0 \| row\n.*\[…\].*4999 \| row\n.* \d+ early lines for size;/s,
    );
    expect(text.length).toBeLessThan(call.text.length);
  });

  test("has an original of at most MAX_ORIGINAL_LENGTH characters, with the omission marked", async () => {
    const output = `Error: first\n${generateLines(2100, () => ` ✓ ${"a".repeat(1000)}`)}Error: last\n`;
    const { original } = await compressShellResult(createTruncatedCall(output));
    const [head, omittedLength, tail] = original.text.split(/\n\[(\d+) characters are not stored.*\]\n/);
    expect(head.length + tail.length).toBe(MAX_ORIGINAL_LENGTH);
    expect(Number(omittedLength)).toBe(output.length - MAX_ORIGINAL_LENGTH);
    expect(output.startsWith(head) && output.endsWith(tail)).toBe(true);
  });
});

describe("a script", () => {
  const log = generateLines(
    80,
    (index) => `2026-03-01 10:00:00 ${index === 40 ? "ERROR" : "INFO"} gate ${index} opened`,
  );
  const trace = "Error: jammed\n    at open (/app/gate.js:3:1)\n";

  test.each([
    ["a log", log],
    ["a report of passing tests", getOutputFixture("pytest-pass-verbose").output],
    ["a report with stack traces", getOutputFixture("mocha-failures").output],
  ])("that succeeds keeps %s as its data", async (_kind, output) => {
    expect(await compressFixture({ command: "node gates.js", output, exitCode: 0 })).toBeUndefined();
  });

  test.each([
    ["fails", { command: "node gates.js", output: log, exitCode: 1 }],
    ["logs a stack trace", { command: "node gates.js", output: log + trace, exitCode: 0 }],
    ["is a server", { command: "node server.js", output: log, exitCode: 0 }],
  ])("that %s has its log collapsed", async (_case, run) => {
    expect(await getSentText(run)).toMatch(/ERROR gate 40.*routine log lines/s);
  });
});
