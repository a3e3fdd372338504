import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import stripAnsi from "strip-ansi";
import { compressShellResult } from "../../src/compression/compress-result.ts";

const FIXTURES_DIRECTORY = join(import.meta.dirname, "../fixtures");
const readFixtureFile = (...path: string[]) => readFileSync(join(FIXTURES_DIRECTORY, ...path), "utf8");

export interface OutputFixture {
  name: string;
  command: string;
  exitCode: number;
  kind: "noise" | "listing" | "verbatim";
  mustKeep: string[];
  minSavedPercent?: number;
  output: string;
}

export const OUTPUT_FIXTURES: OutputFixture[] = readdirSync(join(FIXTURES_DIRECTORY, "compression"), {
  withFileTypes: true,
})
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => ({
    name,
    output: readFixtureFile("compression", name, "output.txt"),
    ...JSON.parse(readFixtureFile("compression", name, "case.json")),
  }));

export const getOutputFixture = (fixtureName: string) =>
  OUTPUT_FIXTURES.find(({ name }) => name === fixtureName) as OutputFixture;

export const TOKF_MOCK_FILES = {
  tokf: readFixtureFile("tokf/mock-tokf.cjs"),
  "rewrites.jsonl": readFixtureFile("tokf/rewrites.jsonl"),
};

export const normalizeWhitespace = (text: string) => stripAnsi(text).replace(/\s+/g, " ");

export { generateLines } from "./filters/support.ts";

type CommandRun = Pick<OutputFixture, "command" | "output" | "exitCode">;

export const formatShellResult = ({ output, exitCode }: CommandRun) =>
  exitCode ? `${output}\n\nCommand exited with code ${exitCode}` : output;

export const compressFixture = (run: CommandRun) =>
  compressShellResult({ command: run.command, text: formatShellResult(run), isError: run.exitCode !== 0 });

export const getSentText = async (run: CommandRun) => (await compressFixture(run))?.text ?? formatShellResult(run);
