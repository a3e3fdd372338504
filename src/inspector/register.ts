import { setTimeout as sleep } from "node:timers/promises";
import type { Services } from "../accounting/register.ts";
import { getRunMode } from "../host/environment.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import type { FeatureApis } from "./dependencies.ts";
import { registerToolSwitching } from "./tool-switching.ts";

const loadOpenModule = createLazyImport(() => import("./open.ts"));
const loadHistoryRowsModule = createLazyImport(() => import("./history/rows.ts"));
const loadExportModule = createLazyImport(() => import("./export.ts"));

/** The overlay's modules, in steps that each block the event loop only briefly. */
const PRELOAD_STEPS: readonly (() => Promise<unknown>)[] = [
  createLazyImport(() => import("./snapshot.ts")),
  createLazyImport(() => import("../ui/pager.ts")),
  createLazyImport(() => import("./tabs/stats.ts")),
  createLazyImport(() => import("./tabs/timeline.ts")),
  createLazyImport(() => import("./tabs/saved.ts")),
  createLazyImport(() => import("./tabs/top.ts")),
  createLazyImport(() => import("./tabs/index.ts")),
  createLazyImport(() => import("./history/tab.ts")),
  loadOpenModule,
];
const PRELOAD_INTERVAL_MS = 30;

export function registerInspector(services: Services, features: FeatureApis): void {
  const dependencies = { ...features, toolSwitcher: registerToolSwitching(services) };
  const assertEnabled = (): void => {
    if (!services.settings.current.inspector.enabled)
      throw new Error("inspector.enabled is false; /context-settings turns it on");
  };
  let hasShutDown = false;
  services.hooks.on("session_shutdown", () => {
    hasShutDown = true;
  });
  services.hooks.on("session_start", (_event, ctx) => {
    if (getRunMode(ctx) !== "tui" || !services.settings.current.inspector.enabled) return;
    void services.hooks.runGuarded(ctx, "preloading the overlay", async () => {
      const prefetch = async (): Promise<void> =>
        (await loadOpenModule()).prefetchInspector(services, ctx, dependencies);
      for (const runStep of [...PRELOAD_STEPS, dependencies.pruning.preload, prefetch]) {
        await sleep(PRELOAD_INTERVAL_MS, undefined, { ref: false });
        if (hasShutDown) return;
        await runStep();
      }
    });
  });
  services.hooks.registerCommand("context", {
    description: "See what fills the context window",
    async handler(_args, ctx) {
      assertEnabled();
      await (await loadOpenModule()).openInspector(services, ctx, dependencies);
    },
  });
  services.hooks.registerCommand("context-search", {
    description: "Search the whole session, including what has left the context",
    async handler(historyQuery, ctx) {
      assertEnabled();
      if (getRunMode(ctx) === "tui")
        return (await loadOpenModule()).openInspector(services, ctx, dependencies, { historyQuery });
      const rows = await dependencies.recall.browseHistory(ctx, historyQuery);
      services.notifier.notify(ctx, (await loadHistoryRowsModule()).formatHistoryRows(rows, historyQuery));
    },
  });
  services.hooks.registerCommand("context-export", {
    description: "Write the context to FILE.md, or each item's tokens to FILE.json",
    async handler(pathArgument, ctx) {
      assertEnabled();
      await (await loadExportModule()).exportContext(services, ctx, dependencies, pathArgument);
    },
  });
}
