import {
  type CompactionResult,
  compact,
  DEFAULT_COMPACTION_SETTINGS,
  type ExtensionContext,
  estimateTokens,
} from "@mariozechner/pi-coding-agent";
import { createLazyImport } from "../utils/lazy-import.ts";
import { captureAgentSession } from "./agent-session.ts";
import {
  type CompactionHandlers,
  type OtherExtensionsQuery,
  subscribeCompactionHandlers,
} from "./compaction-events.ts";
import { type RunListener, watchCurrentHostRuns } from "./run-events.ts";
import type {
  AgentMessage,
  CompactionDraft,
  CompactionPreparation,
  CompactionReason,
  CurrentHostApi,
  HostEventSource,
} from "./types.ts";

export interface HostCompactionSettings {
  enabled: boolean;
  reserveTokens: number;
  keepRecentTokens: number;
}

/** The operations whose implementation differs between pi 0.73 and pi 1.x. */
export interface HostAdapter {
  /** Whether the host is pi 0.73. */
  isLegacy: boolean;
  /** pi's effective compaction settings for the selected model. */
  getCompactionSettings(ctx: ExtensionContext): HostCompactionSettings;
  /** Subscribes to the compactions that pi starts. Call it once. */
  handleCompactions(handlers: CompactionHandlers): OtherExtensionsQuery;
  /** Whether pi can compact `messages`, the context, and whether its own count makes it try before the next request. */
  predictCompaction(ctx: ExtensionContext, messages: readonly AgentMessage[]): { isPossible: boolean; isDue: boolean };
  /** Appends a compaction while no request is in progress. Resolves to whether pi emitted `session_compact` for it. */
  appendCompaction(ctx: ExtensionContext, draft: CompactionDraft): Promise<boolean>;
  /** Runs pi's own summarizer with the selected model. */
  summarizeWithModel(
    ctx: ExtensionContext,
    preparation: CompactionPreparation,
    instructions: string | undefined,
    signal: AbortSignal,
  ): Promise<CompactionResult>;
  /** Subscribes `listener`. `onRunEnd` can repeat, or occur without a run. */
  watchRuns(listener: RunListener): void;
}

/** The members of pi 1.x's `AgentSession` that are used here. */
interface CurrentSession {
  sessionManager: { appendCompaction(...args: [string, string | null, number, unknown, boolean]): string };
  refreshContext(): void;
}

const loadLegacyAdapter = createLazyImport(() => import("./legacy/adapter.ts"));

export async function createHostAdapter(pi: CurrentHostApi, events: HostEventSource): Promise<HostAdapter> {
  if (!pi.getSettings) return (await loadLegacyAdapter()).createLegacyAdapter(pi, events);
  const getCompactionSettings = ({ model }: ExtensionContext): HostCompactionSettings => {
    const { modelOverrides, ...settings } = pi.getSettings?.().compaction ?? {};
    return { ...DEFAULT_COMPACTION_SETTINGS, ...settings, ...modelOverrides?.[`${model?.provider}/${model?.id}`] };
  };
  return {
    isLegacy: false,
    getCompactionSettings,
    handleCompactions: (handlers) =>
      subscribeCompactionHandlers(
        events,
        handlers,
        (event) => (event as typeof event & { reason: CompactionReason }).reason,
      ),

    // pi skips a compaction, with no event, if all messages fit in the tail. In a small window they always do.
    predictCompaction(ctx, messages) {
      const { keepRecentTokens, reserveTokens } = getCompactionSettings(ctx);
      const { tokens, contextWindow = 0 } = ctx.getContextUsage() ?? {};
      const laterMessages = messages.filter(({ role }) => role !== "compactionSummary");
      const cutIndex = laterMessages.findIndex(({ role }, index) => index > 0 && role !== "toolResult");
      const tailTokens = laterMessages.slice(cutIndex).reduce((sum, message) => sum + estimateTokens(message), 0);
      return {
        isPossible: cutIndex > 0 && tailTokens >= keepRecentTokens,
        isDue: (tokens ?? 0) > contextWindow - reserveTokens,
      };
    },

    // `ctx.compact()` would abort a starting run, and refuses whenever all messages fit in pi's tail.
    async appendCompaction(ctx, { summary, firstKeptEntryId, tokensBefore, details }) {
      const session = captureAgentSession(ctx) as unknown as CurrentSession;
      session.sessionManager.appendCompaction(summary, firstKeptEntryId, tokensBefore, details, true);
      session.refreshContext();
      return false;
    },

    summarizeWithModel({ model, modelRegistry }, preparation, instructions, signal) {
      // The registry resolves credentials, custom providers and virtual models.
      const registry = modelRegistry as unknown as { streamSimple(...args: unknown[]): unknown };
      const summarize = compact as (...args: unknown[]) => Promise<CompactionResult>;
      const stream = registry.streamSimple.bind(registry);
      return summarize(preparation, model, undefined, undefined, instructions, signal, pi.getThinkingLevel(), stream);
    },
    watchRuns: (listener) => watchCurrentHostRuns(events, listener),
  };
}
