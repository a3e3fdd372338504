import { expect, test } from "vitest";
import { matchesFilterPattern, readFilterPatterns } from "../../../src/compression/tokf/user-filters.ts";
import { createTestDirectory } from "../../harness/suites.ts";

test("reads the command key in each TOML form", () => {
  const directory = createTestDirectory({
    "a.toml": '\uFEFFcommand="cargo  test" # comment\r\nskip = ["^x"]\r\n',
    "b/b.toml": "# command = 'ignored'\ncommand = [\n  'mix test',\n  \"npm run *\",\n]\n",
    "b/b_test/case.toml": 'name = "a test case"\n',
  });
  const patterns = readFilterPatterns([directory, `${directory}/missing`]).map((words) => words.join(" "));
  expect(patterns.toSorted()).toEqual(["cargo test", "mix test", "npm run *"]);
});

test.each([
  ["cargo test", "/usr/bin/cargo test --all", true],
  ["git log", "git -C app --no-pager log", true],
  ["npm run *", "npm run lint", true],
  ["npm run *", "npm run", false],
  ["cargo test", "cargo build test", false],
  ["cargo test", "go test", false],
])("pattern %s against %s is %s", (pattern, command, expected) => {
  expect(matchesFilterPattern(pattern.split(" "), command.split(" "))).toBe(expected);
});
