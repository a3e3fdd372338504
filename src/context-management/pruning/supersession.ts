import type { HistoryItem } from "../../session/history.ts";
import { getOutcome } from "../../session/outcome.ts";
import { getCallIdentity, isFileMutationTool, resolveCallPath } from "../../session/tool-calls.ts";
import type { PruneTarget } from "./targets.ts";

function isFullRead({ call, message }: HistoryItem): boolean {
  const { details } = message as { details?: { truncation?: { truncated?: boolean } } };
  return !call?.arguments?.limit && Number(call?.arguments?.offset ?? 1) <= 1 && !details?.truncation?.truncated;
}

/**
 * The results for which the context has a newer equivalent: a later result of the same operation or, for a read, a
 * later full read or write of the file. A failed result supersedes only failed results.
 */
export function findSupersededTargets(targets: readonly PruneTarget[], cwd: string): Set<PruneTarget> {
  const supersededTargets = new Set<PruneTarget>();
  const succeededByIdentity = new Map<string, boolean>();
  const fullTextPaths = new Set<string | undefined>();
  for (const target of targets.toReversed()) {
    const { item, part } = target;
    if (item.kind !== "toolResult" || !item.call || part.pruned) continue;
    const { failed } = getOutcome(item);
    const { name } = item.call;
    const path = name === "read" || name === "write" ? resolveCallPath(item.call, cwd) : undefined;
    if (name === "read" && fullTextPaths.has(path)) supersededTargets.add(target);
    if (path !== undefined && !failed && (name === "write" || isFullRead(item))) fullTextPaths.add(path);
    // The identity of a mutation contains its body, and its result is too small to justify computing it.
    if (isFileMutationTool(name)) continue;
    const identity = getCallIdentity(item.call, cwd);
    const hasSucceededLater = succeededByIdentity.get(identity);
    if (hasSucceededLater || (failed && hasSucceededLater === false)) supersededTargets.add(target);
    succeededByIdentity.set(identity, hasSucceededLater || !failed);
  }
  return supersededTargets;
}
