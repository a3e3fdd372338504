import { lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { saveSetting } from "../../src/settings/save.ts";
import { createTestDirectory } from "../harness/suites.ts";

test("a new file is private, and no lock or temporary file remains", async () => {
  const directory = join(createTestDirectory(), "agent");
  const path = join(directory, "settings.json");
  await saveSetting(path, "alerts.volume", 0.5);
  expect(readFileSync(path, "utf8")).toBe('{\n  "alerts": {\n    "volume": 0.5\n  }\n}\n');
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readdirSync(directory)).toEqual(["settings.json"]);
});

test("a symlink, a byte order mark and unknown keys are preserved", async () => {
  const directory = createTestDirectory({ target: '\ufeff{ "alerts": { "sound": false }, "unknown": 1 }' });
  const linkPath = join(directory, "link");
  symlinkSync("target", linkPath);
  await saveSetting(linkPath, "alerts.volume", 0.5);
  expect(lstatSync(linkPath).isSymbolicLink()).toBe(true);
  expect(readFileSync(linkPath, "utf8")).toBe('\ufeff{ "alerts": { "sound": false, "volume": 0.5 }, "unknown": 1 }');
});

test.each([
  ["a syntax error", Buffer.from('{\n"alerts": flase }'), 'line 2, near "flase"'],
  ["Latin-1 text", Buffer.from("{\n// café\n}", "latin1"), "line 2 is not valid UTF-8"],
  ["UTF-16 text", Buffer.from("\ufeff{}", "utf16le"), "line 1 is not valid UTF-8"],
])("a file with %s is not written", async (_name, bytes, cause) => {
  const path = join(createTestDirectory({ file: bytes }), "file");
  await expect(saveSetting(path, "alerts.sound", true)).rejects.toThrow(cause);
  expect(readFileSync(path)).toEqual(bytes);
});

test("a stale lock is taken over", async () => {
  const path = join(createTestDirectory(), "file");
  mkdirSync(`${path}.lock`);
  utimesSync(`${path}.lock`, 0, 0);
  await saveSetting(path, "alerts.sound", true);
  expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({ alerts: { sound: true } });
});
