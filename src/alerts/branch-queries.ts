import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { HostEntry } from "../host/types.ts";
import { getStoredAlerts } from "../session/alert-entry.ts";
import { getCompactionDetails } from "../session/compaction-entry.ts";

type SessionReader = ExtensionContext["sessionManager"];

/** Searches from the leaf towards the root, so the cost does not grow with the session if the match is recent. */
function findLastEntry(session: SessionReader, isMatch: (entry: HostEntry) => boolean): HostEntry | undefined {
  let entry = session.getLeafEntry();
  while (entry && !isMatch(entry)) entry = entry.parentId === null ? undefined : session.getEntry(entry.parentId);
  return entry;
}

/** Whether the model has responded since the latest compaction or, without one, at all. */
export const hasResponseSinceCompaction = (session: SessionReader): boolean =>
  findLastEntry(
    session,
    (entry) => entry.type === "compaction" || (entry.type === "message" && entry.message.role === "assistant"),
  )?.type === "message";

/** Whether a compaction follows entry `entryId`. False if that entry is not on the branch. */
export function hasCompactionAfter(session: SessionReader, entryId: string | null): boolean {
  let hasCompaction = false;
  const startEntry = findLastEntry(session, ({ id, type }) => {
    hasCompaction ||= id !== entryId && type === "compaction";
    return id === entryId;
  });
  return hasCompaction && (entryId === null || startEntry !== undefined);
}

/** Whether a size alert in `entries` was followed by an automatic compaction of this extension. */
export function hasAutomaticallyResolvedAlert(entries: readonly HostEntry[]): boolean {
  const compactionIndex = entries.findLastIndex((entry) => {
    const details = getCompactionDetails(entry);
    return details?.method === "extractive" && details.trigger !== "command";
  });
  return getStoredAlerts(entries.slice(0, Math.max(0, compactionIndex))).some(
    ({ event }) => event === "threshold" || event === "urgent",
  );
}
