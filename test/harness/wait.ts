import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `probe` returns a truthy value. `describeCondition` completes the timeout error. */
export async function waitUntil<Value>(
  probe: () => Value | Promise<Value>,
  describeCondition: () => string,
  { timeoutMs = 30_000, intervalMs = 5 }: { timeoutMs?: number; intervalMs?: number } = {},
): Promise<NonNullable<Value>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(intervalMs)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Timed out after ${timeoutMs} ms waiting for ${describeCondition()}`);
}
