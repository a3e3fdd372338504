import type { Services } from "../accounting/register.ts";
import type { EarlyCompactionApi } from "./compaction/early-compaction.ts";
import { type CompactionApi, registerCompaction } from "./compaction/register.ts";
import { type PruningApi, registerPruning } from "./pruning/register.ts";

export interface ContextManagementApi {
  pruning: PruningApi;
  compaction: CompactionApi & EarlyCompactionApi;
}

/** Registers every feature that changes sent history, and owns `session_before_compact`. */
export function registerContextManagement(services: Services): ContextManagementApi {
  const { host, tracker } = services;
  const compaction = registerCompaction(services);
  const pruning = registerPruning(services, compaction);

  const queryOtherExtensions = host.handleCompactions({
    async prepare({ preparation }, ctx, reason) {
      earlyCompaction.recordHostAttempt();
      if (await pruning.avoidCompaction(ctx, reason)) return { cancel: true };
      const { pruneState } = await tracker.syncBranch(ctx);
      if (pruneState.stubs.size === 0) return undefined;
      // For pi's or another extension's summarizer: unpruned, the history can be several windows long.
      for (const list of ["messagesToSummarize", "turnPrefixMessages"] as const) {
        preparation[list] = structuredClone(preparation[list]);
        pruneState.applyStubs(preparation[list]);
      }
      return undefined;
    },
    answer: compaction.answerCompaction,
  });
  const earlyCompaction: EarlyCompactionApi = compaction.subscribe(queryOtherExtensions);
  return { pruning, compaction: { ...compaction, ...earlyCompaction } };
}
