import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Runtime } from "../runtime/runtime.ts";
import { ContextTracker } from "./context-tracker.ts";

/** Lets pi finish starting before the accounting code loads and reads the session. */
const START_UP_DELAY_MS = 100;

/** The dependencies of every feature. */
export interface Services extends Runtime {
  tracker: ContextTracker;
}

/** Must be called before any feature subscribes, so that their handlers see an updated tracker. */
export function registerAccounting(runtime: Runtime): Services {
  const { pi, host, hooks, changes } = runtime;
  const tracker = new ContextTracker(pi, host);
  let readTimer: NodeJS.Timeout | undefined;
  const scheduleRead = (ctx: ExtensionContext, delayMs: number): void => {
    clearTimeout(readTimer);
    const readSession = (): Promise<void> => tracker.syncBranch(ctx).then(() => changes.emit(ctx));
    readTimer = setTimeout(() => hooks.runGuarded(ctx, "reading the session", readSession), delayMs).unref();
  };
  hooks.on("session_start", (_event, ctx) => scheduleRead(ctx, START_UP_DELAY_MS));
  hooks.on("session_tree", (_event, ctx) => scheduleRead(ctx, 0));
  hooks.on("session_shutdown", () => clearTimeout(readTimer));
  hooks.on("before_agent_start", async (_event, ctx) => void (await tracker.syncBranch(ctx)));
  hooks.on("turn_end", async (_event, ctx) => void (await tracker.syncBranch(ctx)));

  // pi 1.x repeats requests to keep the cache warm. Only the request of a turn follows a `context` event.
  let isTurnRequestPending = false;
  hooks.on("context", () => {
    isTurnRequestPending = true;
  });
  hooks.on("before_provider_request", ({ payload }, ctx) => {
    if (isTurnRequestPending)
      tracker.recorder.record(
        payload,
        `${pi.getActiveTools()}${ctx.getSystemPrompt()}`,
        tracker.getPhysicalModel(ctx)?.baseUrl,
      );
    isTurnRequestPending = false;
  });
  hooks.on("message_end", ({ message }) => {
    if (message.role === "assistant") tracker.recorder.recordResponse(message);
  });
  hooks.on("session_shutdown", () => tracker.recorder.stopListening());
  return { ...runtime, tracker };
}
