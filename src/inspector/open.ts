import { setImmediate } from "node:timers/promises";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import { getRunMode } from "../host/environment.ts";
import { showOverlay } from "../ui/show-overlay.ts";
import type { InspectorDependencies } from "./dependencies.ts";
import { createHistoryTab } from "./history/tab.ts";
import { takeSnapshot } from "./snapshot.ts";
import { createTabs } from "./tabs/index.ts";
import { formatSummary, getStatistics } from "./tabs/stats.ts";

export interface OpenOptions {
  /** The argument of `/context-search`, which opens the History tab. */
  historyQuery?: string;
}

/** Fills the caches that the first frame reads. They stay valid until the session changes. */
export async function prefetchInspector(
  services: Services,
  ctx: ExtensionContext,
  dependencies: InspectorDependencies,
): Promise<void> {
  const snapshot = await takeSnapshot(services, ctx, dependencies);
  await setImmediate();
  getStatistics(snapshot);
}

export async function openInspector(
  services: Services,
  ctx: ExtensionContext,
  dependencies: InspectorDependencies,
  { historyQuery }: OpenOptions = {},
): Promise<void> {
  const snapshot = await takeSnapshot(services, ctx, dependencies);
  if (getRunMode(ctx) !== "tui") return services.notifier.notify(ctx, formatSummary(snapshot));
  const tabs = createTabs({
    estimatePrunableTokens: () => dependencies.pruning.estimatePrunableTokens(ctx, "yielding"),
    previewPruneAction: (action, parts) => dependencies.pruning.previewAction(ctx, action, parts),
    applyPruneAction: (action, parts) => dependencies.pruning.applyAction(ctx, action, parts),
    switchTools: (toolSwitch) => dependencies.toolSwitcher.switchTools(ctx, toolSwitch),
  });
  const historyTab = createHistoryTab(dependencies.recall, ctx, historyQuery);
  await showOverlay(services.pi, ctx, {
    snapshot,
    takeSnapshot: () => takeSnapshot(services, ctx, dependencies),
    tabs: [...tabs, historyTab],
    initialTabName: historyQuery === undefined ? undefined : historyTab.name,
  });
}
