import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { filterYielding, forEachYielding, runAbortable } from "../../src/utils/yielding.ts";

const ITEMS = Array.from({ length: 1000 }, (_, index) => index);
let clockMs = 0;

// Every read of the clock expires the time slice.
beforeEach(() => void vi.spyOn(performance, "now").mockImplementation(() => (clockMs += 1000)));
afterEach(() => vi.restoreAllMocks());

test("the event loop runs during a long iteration, which visits every item", async () => {
  const visitedItems = [];
  let visitedCountAtYield = 0;
  setImmediate(() => {
    visitedCountAtYield = visitedItems.length;
  });
  await forEachYielding(ITEMS, (item) => void visitedItems.push(item));
  expect(visitedItems).toEqual(ITEMS);
  expect(visitedCountAtYield).toBeGreaterThan(0);
  expect(visitedCountAtYield).toBeLessThan(ITEMS.length);
});

test("an abort rejects the iteration inside runAbortable, and not a concurrent one", async () => {
  const controller = new AbortController();
  const abortedTask = runAbortable(controller.signal, () => forEachYielding(ITEMS, () => controller.abort()));
  const concurrentTask = filterYielding(ITEMS, () => true);
  await expect(abortedTask).rejects.toThrow("aborted");
  expect(await concurrentTask).toEqual(ITEMS);
});
