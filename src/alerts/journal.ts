import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import {
  ALERT_ENTRY_TYPE,
  ALERT_ENTRY_VERSION,
  type AlertDelivery,
  type AlertEntryData,
  DELIVERY_ENTRY_TYPE,
  getDeliveryFilePath,
  getStoredAlerts,
  isDeliveryPending,
  readDeliveryFile,
} from "../session/alert-entry.ts";
import { ALERT_CHANNELS, type DeliveryResults } from "./channels.ts";

/** Omits the details, because they can contain the output of `alerts.command`, and sessions get shared. */
export const getChannelStates = (results: DeliveryResults): AlertDelivery =>
  Object.fromEntries(
    ALERT_CHANNELS.map((channel) => [channel, results[channel]?.state ?? "pending"]).filter(
      ([, state]) => state !== "skipped",
    ),
  );

/** Stores alerts in the session. Their results wait for `storeDeliveries`, so that an idle session does not change. */
export class AlertJournal {
  private readonly pi: ExtensionAPI;
  private readonly pendingAlertIds = new Set<string>();
  private isBranchScanned = false;

  constructor(pi: ExtensionAPI) {
    this.pi = pi;
  }

  handleRunStart(ctx: ExtensionContext): void {
    if (this.isBranchScanned) return;
    this.isBranchScanned = true;
    // Finds the last alerts of an earlier process, whose workers finished after it exited.
    for (const record of getStoredAlerts(ctx.sessionManager.getBranch()))
      if (isDeliveryPending(record)) this.pendingAlertIds.add(record.id);
  }

  recordAlert(alert: AlertEntryData): void {
    this.pi.appendEntry(ALERT_ENTRY_TYPE, { version: ALERT_ENTRY_VERSION, ...alert });
    if (!isDeliveryPending(alert)) return;
    this.pendingAlertIds.add(alert.id);
    mkdirSync(dirname(getDeliveryFilePath(getAgentDir(), alert.id)), { recursive: true });
  }

  recordWorkerFailure(alertId: string, delivery: AlertDelivery): void {
    writeFileSync(getDeliveryFilePath(getAgentDir(), alertId), JSON.stringify(delivery));
  }

  /** Moves the results of finished workers from their files into the session. */
  storeDeliveries(ctx: ExtensionContext): void {
    // pi detects "Already compacted" by the type of the last entry.
    if (this.pendingAlertIds.size === 0 || ctx.sessionManager.getLeafEntry()?.type === "compaction") return;
    for (const id of this.pendingAlertIds) {
      const delivery = readDeliveryFile(getAgentDir(), id);
      if (!delivery) continue;
      this.pi.appendEntry(DELIVERY_ENTRY_TYPE, { version: ALERT_ENTRY_VERSION, id, delivery });
      this.pendingAlertIds.delete(id);
      rmSync(getDeliveryFilePath(getAgentDir(), id), { force: true });
    }
  }
}
