import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Notifier } from "../../src/runtime/notifier.ts";
import { resolvePathArgument, writeOutputFile } from "../../src/runtime/output-file.ts";
import { createTestDirectory } from "../harness/suites.ts";

const writeWithAnswer = (path, isConfirmed, hasUI = true) =>
  writeOutputFile(
    new Notifier(),
    { hasUI, ui: { confirm: async () => isConfirmed, notify() {} } } as never,
    path,
    () => "new",
  );

test.each([
  ['@"a b.md"', "/project/a b.md"],
  ["'~/a.md'", join(homedir(), "a.md")],
])("the argument %s is the path %s", (argument, expected) => {
  expect(resolvePathArgument(argument, "/project")).toBe(expected);
});

test("an existing file is replaced only after confirmation", async () => {
  const path = join(createTestDirectory({ "a.md": "old" }), "a.md");
  await writeWithAnswer(path, false);
  await expect(writeWithAnswer(path, true, false)).rejects.toThrow("cannot ask before replacing it");
  expect(readFileSync(path, "utf8")).toBe("old");
  await writeWithAnswer(path, true);
  expect(readFileSync(path, "utf8")).toBe("new\n");
});

test.each([
  ["directory", "it is not a file"],
  ["directory/file/a.md", "not a directory"],
  ["a".repeat(300), "name too long"],
])("writing %s fails with its cause and leaves no temporary file", async (name, cause) => {
  const directory = createTestDirectory({ "directory/file": "" });
  await expect(writeWithAnswer(join(directory, name), true)).rejects.toThrow(`${name}: ${cause}`);
  expect(readdirSync(directory)).toEqual(["directory"]);
});
