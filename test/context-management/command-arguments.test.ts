import { expect, test } from "vitest";
import { parseCommandArguments } from "../../src/context-management/command-arguments.ts";

test.each([
  ["", [], ""],
  ["-y", ["--yes"], ""],
  ["read  --all a.ts --yes", ["--all", "--yes"], "read a.ts"],
  ["ls -la", [], "ls -la"],
])("parses %j", (args, flags, text) => {
  expect(parseCommandArguments(args, ["--all", "--yes"])).toEqual({ flags: new Set(flags), text });
});

test("an unknown option is an error that lists the supported ones", () => {
  expect(() => parseCommandArguments("--force", ["--all", "--yes"])).toThrow(
    "unknown option --force; expected --all or --yes",
  );
});
