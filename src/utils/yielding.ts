import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";

/** Long tasks run on pi's thread, and block it for about this long at a time. */
const TIME_SLICE_MS = 8;
const ITEMS_PER_BATCH = 256;

const abortSignalStorage = new AsyncLocalStorage<AbortSignal | undefined>();
let timeSliceStartMs = 0;

/** Runs `task`. Once `signal` is aborted, the task's next yield rejects with the signal's reason. */
export const runAbortable = <Result>(signal: AbortSignal | undefined, task: () => Result): Result =>
  abortSignalStorage.run(signal, task);

/** Lets pi render and read input if the current time slice has expired. */
export async function yieldIfDue(): Promise<void> {
  if (performance.now() - timeSliceStartMs <= TIME_SLICE_MS) return;
  await setImmediate();
  timeSliceStartMs = performance.now();
  abortSignalStorage.getStore()?.throwIfAborted();
}

/** Runs `generator` to its end, and yields to the event loop between its steps. */
export async function drainYielding<Result>(generator: Generator<void, Result>): Promise<Result> {
  for (let step = generator.next(); ; step = generator.next()) {
    if (step.done) return step.value;
    await yieldIfDue();
  }
}

/** May return the number of following items to skip. */
// biome-ignore lint/suspicious/noConfusingVoidType: most visitors return nothing
type Visitor<Item> = (item: Item, index: number) => number | void;

/** Visits `items` in order, and yields to the event loop between batches. Each visit must be short. */
export async function forEachYielding<Item>(items: readonly Item[], visit: Visitor<Item>): Promise<void> {
  for (let index = 0; index < items.length; ) {
    index = visitBatch(items, index, visit);
    await yieldIfDue();
  }
}

/** Returns the index at which the next batch starts. */
function visitBatch<Item>(items: readonly Item[], startIndex: number, visit: Visitor<Item>): number {
  const endIndex = Math.min(items.length, startIndex + ITEMS_PER_BATCH);
  let index = startIndex;
  while (index < endIndex) index += 1 + (visit(items[index] as Item, index) || 0);
  return index;
}

/** Like `Array.prototype.filter`, with the scheduling of `forEachYielding`. */
export async function filterYielding<Item>(
  items: readonly Item[],
  predicate: (item: Item, index: number) => unknown,
): Promise<Item[]> {
  const selectedItems: Item[] = [];
  await forEachYielding(items, (item, index) => {
    if (predicate(item, index)) selectedItems.push(item);
  });
  return selectedItems;
}
