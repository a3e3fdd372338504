// A pi extension that measures pi from inside. The baseline pi loads it too, which cancels its own cost.
import { createHook } from "node:async_hooks";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";

export interface ResourceSample {
  /** The heap and the buffers outside it, after garbage collection. */
  memoryBytes: number;
  /** The source location of each pending timer of the extension. */
  timers: string[];
}

type Timer = { _destroyed: boolean };

/** Persists across reloads, as a leaked timer does. */
const TIMERS_KEY = Symbol.for("soak.timers");
const globalState = globalThis as { [TIMERS_KEY]?: Map<Timer, string> };

/** Node lists only the timers that keep it alive, and the extension's do not. */
function trackTimers(sourceDirectory: string): Map<Timer, string> {
  const timers = new Map<Timer, string>();
  createHook({
    init(_id, type, _trigger, timer) {
      if (type !== "Timeout") return;
      const frames = new Error().stack?.split("\n").slice(2) ?? [];
      const caller = frames.find((frame) => !frame.includes("node:"));
      if (caller?.includes(sourceDirectory)) timers.set(timer as Timer, caller.trim().replace(sourceDirectory, ""));
    },
  }).enable();
  return timers;
}

async function measureMemoryBytes(): Promise<number> {
  setFlagsFromString("--expose-gc");
  const collectGarbage: () => void = runInNewContext("gc");
  // Buffers and weakly held objects are freed only in a later pass.
  for (let pass = 0; pass < 3; pass++) await sleep(20).then(() => collectGarbage());
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

export default function registerProbe(pi: ExtensionAPI): void {
  const sourceDirectory = process.env.SOAK_SOURCE_DIRECTORY ?? "";
  globalState[TIMERS_KEY] ??= trackTimers(sourceDirectory);
  const timers = globalState[TIMERS_KEY];
  // RPC has no reload command.
  pi.registerCommand("soak-reload", { handler: (_args, ctx) => ctx.reload() });
  pi.registerCommand("soak-compile", {
    async handler() {
      for (const file of readdirSync(sourceDirectory, { recursive: true, encoding: "utf8" }))
        if (file.endsWith(".ts")) await import(join(sourceDirectory, file));
    },
  });
  pi.registerCommand("soak-read", {
    async handler(_args, ctx) {
      for (const timer of timers.keys()) if (timer._destroyed) timers.delete(timer);
      const sample: ResourceSample = { timers: [...timers.values()], memoryBytes: await measureMemoryBytes() };
      ctx.ui.notify(JSON.stringify(sample));
    },
  });
}
