import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { sumRecordedCost } from "../accounting/recorded-cost.ts";
import type { Services } from "../accounting/register.ts";
import { getStoredAlerts } from "../session/alert-entry.ts";
import type { AlertDispatcher } from "./dispatcher.ts";
import { createCostAlert } from "./messages.ts";
import { findDueCostThreshold } from "./policy.ts";

/** Returns a function that alerts once per session for each `alerts.costThreshold`, also across resume. */
export function createCostCheck(
  { settings, tracker }: Services,
  dispatcher: AlertDispatcher,
): (ctx: ExtensionContext) => void {
  let alertedDollars: number | undefined;
  return (ctx) => {
    const { enabled, costThreshold } = settings.current.alerts;
    if (!enabled || costThreshold === undefined) return;
    // Abandoned branches were paid for too.
    const entries = ctx.sessionManager.getEntries();
    alertedDollars ??= Math.max(0, ...getStoredAlerts(entries).flatMap((alert) => alert.thresholdDollars ?? []));
    const costDollars = sumRecordedCost(entries);
    const thresholdDollars = findDueCostThreshold(costThreshold, costDollars, alertedDollars);
    if (thresholdDollars === undefined) return;
    alertedDollars = thresholdDollars;
    dispatcher.enqueueAlert(ctx, () => createCostAlert(costDollars, thresholdDollars, tracker.getUsage(ctx)));
  };
}
