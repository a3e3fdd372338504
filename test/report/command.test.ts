import { expect, test } from "vitest";
import { parseArguments } from "../../src/report/command.ts";

test.each([
  ["", "latest", undefined],
  ["--all", "all", undefined],
  ["--all run.md", "all", "/project/run.md"],
  ['"my report.MD"  --all', "all", "/project/my report.MD"],
  ["@notes/run--all.md", "latest", "/project/notes/run--all.md"],
])("%j selects the scope %s and the file %s", (args, scope, path) => {
  expect(parseArguments(args, "/project")).toEqual({ scope, path });
});

test.each(["all", "--al", "--yes run.md", "run.json", "package.json --all"])("%j is rejected", (args) => {
  expect(() => parseArguments(args, "/project")).toThrow("expected [--all] [FILE.md]");
});
