import type { HostEntry } from "../host/types.ts";
import { sumBy } from "./allocation.ts";

interface UsageHolder {
  usage?: { cost?: { total?: number } };
}

/**
 * The dollars recorded in `entry`. Besides responses, pi 1.x records usage for tool results, summaries and cache
 * refreshes, and includes all of them in its own total.
 */
function getEntryCost(entry: HostEntry): number {
  const total = ((entry.type === "message" ? entry.message : entry) as UsageHolder).usage?.cost?.total;
  return Number.isFinite(total) ? Number(total) : 0;
}

/** For `sessionManager.getEntries()`, which includes every branch, this is the session's cost as pi 1.x shows it. */
export const sumRecordedCost = (entries: readonly HostEntry[]): number => sumBy(entries, getEntryCost);
