import { crc32 } from "node:zlib";
import { getHistoryItemText, type HistoryItem, type SessionHistory } from "../../session/history.ts";
import { normalizeRecallId, RECALL_TOOL_NAME } from "../../session/original-output.ts";
import { getCallIdentity, resolveCallPath } from "../../session/tool-calls.ts";
import type { PruneTarget } from "./targets.ts";

/** Content that was fetched again stays for this many requests, doubled for each further refetch. */
const INITIAL_BACKOFF_REQUESTS = 20;
const MAX_BACKOFF_REQUESTS = 160;

/** Equal for the reads of one file, for the recalls of one id, and for equal calls with equal output. */
function getResourceKey(result: HistoryItem, cwd: string): string {
  const { call } = result;
  if (call?.name === "read") return `file:${resolveCallPath(call, cwd)}`;
  if (call?.name === RECALL_TOOL_NAME && call.arguments?.id) return `recall:${normalizeRecallId(call.arguments.id)}`;
  return call ? `${getCallIdentity(call, cwd)}:${crc32(getHistoryItemText(result))}` : result.id;
}

/**
 * The results that the model fetched again after a prune, and whose backoff period has not ended. `pruneTimesMs` is
 * as in `PruneState`.
 */
export function findRefetchedTargets(
  targets: readonly PruneTarget[],
  { cwd, requestCount }: SessionHistory,
  pruneTimesMs: ReadonlyMap<string, number>,
): Set<PruneTarget> {
  const refetchedTargets = new Set<PruneTarget>();
  const pruneTimesByResource = new Map<string, Set<number>>();
  for (const target of targets) {
    const { item, key } = target;
    if (item.kind !== "toolResult" || (pruneTimesMs.size === 0 && item.call?.name !== RECALL_TOOL_NAME)) continue;
    const resourceKey = getResourceKey(item, cwd);
    const resourcePruneTimes = pruneTimesByResource.getOrInsert(resourceKey, new Set());
    // The first recall of an id already fetches removed content.
    const refetchCount =
      [...resourcePruneTimes].filter((timeMs) => timeMs < item.message.timestamp).length +
      Number(resourceKey.startsWith("recall:"));
    const backoffRequests = Math.min(MAX_BACKOFF_REQUESTS, INITIAL_BACKOFF_REQUESTS * 2 ** (refetchCount - 1));
    if (refetchCount > 0 && requestCount - item.requestNumber < backoffRequests) refetchedTargets.add(target);
    const pruneTimeMs = pruneTimesMs.get(key);
    if (pruneTimeMs !== undefined) resourcePruneTimes.add(pruneTimeMs);
  }
  return refetchedTargets;
}
