import { join } from "node:path";
import { createBashToolDefinition } from "@mariozechner/pi-coding-agent";
import { expect, test, vi } from "vitest";
import { expandResult, MAX_OUTPUT_BYTES, truncateResult } from "../../src/compression/full-output.ts";
import { createTestDirectory } from "../harness/suites.ts";
import { generateLines } from "./support.ts";

/** Passes `output` through pi's own bash tool, which writes its log file to a test directory. */
async function runBashTool(output: string) {
  vi.stubEnv("TMPDIR", createTestDirectory());
  const exec = async (_command, _cwd, { onData }) => {
    onData(Buffer.from(output));
    return { exitCode: 0 };
  };
  const tool = createBashToolDefinition("/", { operations: { exec } });
  const { content, details } = await tool.execute("1", { command: "" }).finally(() => vi.unstubAllEnvs());
  return { text: content[0].text, details };
}

const MANY_LINES = generateLines(3000, String);

test.each([
  ["many lines", MANY_LINES],
  ["many bytes", generateLines(900, (index) => `${index} ${"東京 ".repeat(40)}`)],
  ["one long line", "é".repeat(200_000)],
])("truncateResult inverts expandResult for %s", async (_kind, output) => {
  const { text, details } = await runBashTool(output);
  const expandedText = await expandResult(text, false, details);
  expect(expandedText.startsWith(output)).toBe(true);
  expect(truncateResult(expandedText, false)).toBe(text);
  expect(truncateResult(text, false)).toBeUndefined();
});

test("a log that is too large, missing or overwritten is not used", async () => {
  const { text, details } = await runBashTool(MANY_LINES);
  const directory = createTestDirectory({ other: "another run" });
  for (const change of [
    { truncation: { ...details.truncation, totalBytes: MAX_OUTPUT_BYTES + 1 } },
    { truncation: { ...details.truncation, totalLines: 1_000_001 } },
    { fullOutputPath: join(directory, "missing") },
    { fullOutputPath: join(directory, "other") },
  ])
    expect(await expandResult(text, false, { ...details, ...change })).toBeUndefined();
});
