import type { HostEntry } from "../host/types.ts";

/**
 * Precedes a prompt that an extension sent to continue a run, as a loop extension does after each answer. pi stores
 * such a prompt exactly like one that the user sent.
 */
export const CONTINUATION_ENTRY_TYPE = "context-keeper:run-continuation";
export const CONTINUATION_ENTRY_VERSION = 1;

/** An extension's message that follows a final response within this time continues the run. */
export const MAX_CONTINUATION_DELAY_MS = 1000;

export const isContinuationEntry = (entry: HostEntry): boolean =>
  entry.type === "custom" &&
  entry.customType === CONTINUATION_ENTRY_TYPE &&
  (entry.data as { version?: number } | undefined)?.version === CONTINUATION_ENTRY_VERSION;
