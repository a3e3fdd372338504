import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tryAcquireSoundLease } from "../../src/alerts/sound-throttle.ts";
import { createTestDirectory } from "../harness/suites.ts";

const HOUR_MS = 3_600_000;

test("a lease blocks other owners, but not its own", () => {
  const directory = createTestDirectory();
  expect(["a", "b", "a", "c"].map((owner) => tryAcquireSoundLease(directory, owner, HOUR_MS))).toEqual([
    true,
    false,
    true,
    false,
  ]);
  expect(readdirSync(directory)).toHaveLength(1);
});

test.each([-2, 2])("a lease dated %d hours from now has expired", (hours) => {
  const directory = createTestDirectory({ 7: "a" });
  const date = new Date(Date.now() + hours * HOUR_MS);
  utimesSync(join(directory, "7"), date, date);
  expect(tryAcquireSoundLease(directory, "b", HOUR_MS)).toBe(true);
});

test("the lease is granted if it cannot be written", () => {
  expect(tryAcquireSoundLease(join(createTestDirectory({ file: "" }), "file"), "a", HOUR_MS)).toBe(true);
});
