import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { HostEntry } from "../host/types.ts";

/** Custom entries, which pi never sends to the model. They contain no conversation text. */
export const ALERT_ENTRY_TYPE = "context-keeper:alert";
export const DELIVERY_ENTRY_TYPE = "context-keeper:alert-delivery";
export const ALERT_ENTRY_VERSION = 1;

export type RunEvent = "finished" | "failed" | "waiting" | "compaction-failed";
export type AlertEvent = "threshold" | "urgent" | "stuck" | "cost" | RunEvent;

/**
 * The state of each channel that was used; `warning` is the message inside pi. A `pending` delivery has not reported
 * a result.
 */
export type AlertDelivery = Partial<
  Record<"warning" | "sound" | "desktop" | "terminal" | "command", "worked" | "failed" | "pending">
>;

/** The data of a `DELIVERY_ENTRY_TYPE` entry. It updates the alert that has the same `id`. */
export interface DeliveryEntryData {
  id: string;
  delivery: AlertDelivery;
}

/** The data of an `ALERT_ENTRY_TYPE` entry. */
export interface AlertEntryData extends DeliveryEntryData {
  /** ISO 8601. */
  time: string;
  event: AlertEvent;
  /** One sentence with the figures that caused the alert, and no advice. */
  reason: string;
  /** Set for `cost`, so that a resumed session does not repeat the alert. */
  thresholdDollars?: number;
  /** Whether /context-warn-mute suppressed every channel except `warning`. */
  muted: boolean;
}

export interface AlertRecord extends AlertEntryData {
  /** The index of its entry in the `entries` that were read. */
  entryIndex: number;
}

/**
 * The alert worker can outlive pi, and only pi may append to the session. The worker therefore writes its results to
 * this file, where they stay until pi moves them into a delivery entry.
 */
export const getDeliveryFilePath = (agentDirectory: string, alertId: string): string =>
  join(agentDirectory, "context-keeper", "deliveries", `${alertId.replace(/[^\w-]/g, "")}.json`);

/** Undefined until the worker has written the whole file. */
export function readDeliveryFile(agentDirectory: string, alertId: string): AlertDelivery | undefined {
  try {
    return JSON.parse(readFileSync(getDeliveryFilePath(agentDirectory, alertId), "utf8"));
  } catch {
    return undefined;
  }
}

export const isDeliveryPending = ({ delivery }: DeliveryEntryData): boolean =>
  Object.values(delivery).includes("pending");

/** The alerts as the session stores them, oldest first. Entries of an unknown version are skipped. */
export function getStoredAlerts(entries: readonly HostEntry[]): AlertRecord[] {
  const recordsById = new Map<string, AlertRecord>();
  for (const [entryIndex, entry] of entries.entries()) {
    if (entry.type !== "custom") continue;
    const { version, ...data } = (entry.data ?? {}) as AlertEntryData & { version?: number };
    if (version !== ALERT_ENTRY_VERSION) continue;
    if (entry.customType === ALERT_ENTRY_TYPE) recordsById.set(data.id, { ...data, entryIndex });
    const record = entry.customType === DELIVERY_ENTRY_TYPE && recordsById.get(data.id);
    if (record) record.delivery = { ...record.delivery, ...data.delivery };
  }
  return [...recordsById.values()];
}

/** The alerts in `entries`, oldest first, including the delivery results that the session does not contain yet. */
export const readAlertRecords = (entries: readonly HostEntry[], agentDirectory: string): AlertRecord[] =>
  getStoredAlerts(entries).map((record) =>
    isDeliveryPending(record)
      ? { ...record, delivery: { ...record.delivery, ...readDeliveryFile(agentDirectory, record.id) } }
      : record,
  );
