import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { createLazyImport } from "../../src/utils/lazy-import.ts";

test("imports of different modules never overlap, and each runs once", async () => {
  const log = [];
  const [loadFirst, loadSecond] = ["first", "second"].map((name) =>
    createLazyImport(async () => {
      log.push(`start ${name}`);
      await setImmediate();
      log.push(`end ${name}`);
      return name;
    }),
  );
  expect(await Promise.all([loadFirst(), loadSecond(), loadFirst()])).toEqual(["first", "second", "first"]);
  expect(log).toEqual(["start first", "end first", "start second", "end second"]);
});

test("a failed import rejects, and the next call retries it", async () => {
  const loadModule = createLazyImport(vi.fn().mockRejectedValueOnce(new Error("EMFILE")).mockResolvedValue("module"));
  await expect(loadModule()).rejects.toThrow("EMFILE");
  expect(await loadModule()).toBe("module");
});
