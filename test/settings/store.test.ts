import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings, type SettingsFile } from "../../src/settings/store.ts";
import { createTestDirectory } from "../harness/suites.ts";

const createFile = (content, scope: SettingsFile["scope"] = "user") => ({
  path: join(createTestDirectory({ "context-keeper.json": content }), "context-keeper.json"),
  scope,
});

test("an invalid value produces one warning that names the file and key, and other values apply", async () => {
  const file = createFile('{"alerts": {"cooldownMs": -1, "sound": false}}');
  const { settings, warnings } = await loadSettings([file]);
  expect(warnings).toEqual([expect.stringContaining(`${file.path}: alerts.cooldownMs must be a duration`)]);
  expect(settings.alerts).toMatchObject({ sound: false, cooldownMs: 60_000 });
});

test("a project's file overrides the user's, except for alerts.command", async () => {
  const { settings, warnings } = await loadSettings([
    createFile('{"alerts": {"volume": 0.5, "cooldownMs": 1, "command": "user-command"}}'),
    createFile('{"alerts": {"cooldownMs": 2, "command": "project-command"}}', "project"),
  ]);
  expect(settings.alerts).toMatchObject({ volume: 0.5, cooldownMs: 2, command: "user-command" });
  expect(warnings).toEqual([expect.stringContaining("alerts.command is read only from the user's settings file")]);
});

test.each([
  ["a syntax error", '{\n  "alerts": {\n    "sound": flase\n  }\n}', 'line 3, near "flase"'],
  ["an array", "[]", "expected a JSON object, but found type array"],
  ["more than 1 MB", " ".repeat(2 ** 20 + 1), "the limit is 1 MB"],
])("a file with %s is ignored, with a warning that names the cause", async (_name, content, cause) => {
  expect((await loadSettings([createFile(content)])).warnings).toEqual([expect.stringContaining(cause)]);
});
