import { statSync } from "node:fs";
import { join } from "node:path";
import { compact, type ExtensionAPI, getAgentDir, SettingsManager } from "@mariozechner/pi-coding-agent";
import type { HostAdapter, HostCompactionSettings } from "../adapter.ts";
import { captureAgentSession } from "../agent-session.ts";
import { subscribeCompactionHandlers } from "../compaction-events.ts";
import type { CompactionDraft, CompactionReason, HostEventSource } from "../types.ts";
import { watchLegacyHostRuns } from "./run-events.ts";

/** pi 0.73 exposes its settings only through files that it locks, so they are read once per modification. */
function createCompactionSettingsReader(): HostAdapter["getCompactionSettings"] {
  let cache: { key: string; settings: HostCompactionSettings } | undefined;
  return ({ cwd }) => {
    const files = [join(getAgentDir(), "settings.json"), join(cwd, ".pi", "settings.json")];
    const key = files.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs).join();
    if (cache?.key !== key) cache = { key, settings: SettingsManager.create(cwd).getCompactionSettings() };
    return cache.settings;
  };
}

/** `session_before_compact` has no reason on pi 0.73, but the session's preceding `compaction_start` event has. */
function createCompactionReasonReader(events: HostEventSource): () => CompactionReason {
  let reason: CompactionReason = "manual";
  let unsubscribe: (() => void) | undefined;
  events.on("session_start", (_event, ctx) => {
    unsubscribe?.();
    unsubscribe = captureAgentSession(ctx)?.subscribe((event) => {
      if (event.type === "compaction_start") reason = event.reason;
    });
  });
  events.on("session_shutdown", () => unsubscribe?.());
  return () => reason;
}

export function createLegacyAdapter(pi: ExtensionAPI, events: HostEventSource): HostAdapter {
  let requestedDraft: CompactionDraft | undefined;
  return {
    isLegacy: true,
    getCompactionSettings: createCompactionSettingsReader(),
    handleCompactions: (handlers) =>
      subscribeCompactionHandlers(events, handlers, createCompactionReasonReader(events), () => requestedDraft),
    // This is asked only in `before_agent_start`, by when pi has made its own attempt.
    predictCompaction: () => ({ isPossible: false, isDue: false }),

    async appendCompaction(ctx, draft) {
      const { promise, resolve, reject } = Promise.withResolvers();
      requestedDraft = draft;
      ctx.compact({ onComplete: resolve, onError: reject });
      await promise.finally(() => {
        requestedDraft = undefined;
      });
      return true;
    },

    async summarizeWithModel({ model, modelRegistry }, preparation, instructions, signal) {
      const thinkingLevel = pi.getThinkingLevel();
      const auth = model && (await modelRegistry.getApiKeyAndHeaders(model));
      if (!model || !auth?.ok) throw new Error("the selected model has no credentials");
      const headers = auth.headers as Record<string, string> | undefined;
      return compact(preparation, model, auth.apiKey ?? "", headers, instructions, signal, thinkingLevel);
    },
    watchRuns: (listener) => watchLegacyHostRuns(events, listener),
  };
}
