import type { AgentSession, AgentSessionEvent, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { captureAgentSession } from "../agent-session.ts";
import { type DialogKind, getRunOutcome, isCompactionFailure, type RunListener } from "../run-events.ts";
import type { AgentMessage, HostEventSource } from "../types.ts";

const DIALOG_KINDS: readonly DialogKind[] = ["select", "confirm", "input", "editor", "custom"];
const FINAL_TURN_TIMEOUT_MS = 2000;

/** pi 0.73 has no dialog events, so the methods of the shared `ctx.ui` are wrapped. Returns the cleanup function. */
function watchDialogs(ctx: ExtensionContext, onOpen: (kind: DialogKind) => void, onClose: () => void): () => void {
  const ui = ctx.ui as unknown as Record<DialogKind, (...args: unknown[]) => Promise<unknown>>;
  const originalMethods = Object.fromEntries(DIALOG_KINDS.map((kind) => [kind, ui[kind]]));
  let openCount = 0;
  for (const kind of DIALOG_KINDS) {
    const openDialog = ui[kind].bind(ui);
    ui[kind] = (...args) => {
      const answer = openDialog(...args);
      if (openCount++ === 0) onOpen(kind);
      return answer.finally(() => --openCount === 0 && onClose());
    };
  }
  return () => Object.assign(ui, originalMethods);
}

/**
 * pi 0.73 queues extension events, and print and JSON modes exit without draining that queue. This makes the final
 * turn wait for its handlers, as every turn does on pi 1.x. Returns the cleanup function.
 */
function waitForFinalTurnHandlers(session: AgentSession): () => void {
  return session.agent.subscribe(async (turnEvent) => {
    if (turnEvent.type !== "turn_end" || turnEvent.toolResults.length > 0) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, FINAL_TURN_TIMEOUT_MS);
    const unsubscribe = session.subscribe((handledEvent) => handledEvent === turnEvent && setImmediate(resolve));
    await promise;
    clearTimeout(timer);
    unsubscribe();
  });
}

/** Returns the cleanup function. */
function watchSession(events: HostEventSource, ctx: ExtensionContext, listener: RunListener): () => void {
  const session = captureAgentSession(ctx);
  const runGuarded = (task: () => void): void => void events.runGuarded(ctx, "watching the run", task);
  let finalMessages: readonly AgentMessage[] = [];
  let idleCheck: NodeJS.Immediate | undefined;
  /** Deferred, because pi starts a retry or a compaction just after it emits `agent_end`. */
  const reportEndIfIdle = (): void => {
    clearImmediate(idleCheck);
    idleCheck = setImmediate(runGuarded, () => {
      if (!session?.isRetrying && !session?.isCompacting && !session?.isStreaming)
        listener.onRunEnd(ctx, getRunOutcome(finalMessages));
    });
  };
  const handleEvent = (event: AgentSessionEvent): void => {
    if (event.type === "turn_end") {
      finalMessages = [event.message];
    } else if (event.type === "agent_end") {
      finalMessages = event.messages;
      reportEndIfIdle();
    } else if (event.type === "auto_retry_end" && event.finalError === "Retry cancelled") {
      listener.onRunEnd(ctx, "aborted");
    } else if (event.type === "compaction_end") {
      if (isCompactionFailure(event)) listener.onCompactionError(ctx);
      if (event.reason === "manual") listener.onRunEnd(ctx, "aborted");
      else if (!event.willRetry && !(event.result && ctx.hasPendingMessages())) reportEndIfIdle();
    }
  };
  const onDialogOpen = (kind: DialogKind): void => runGuarded(() => listener.onDialogOpen(ctx, kind));
  const cleanups = [
    session?.subscribe((event) => runGuarded(() => handleEvent(event))),
    ctx.hasUI ? watchDialogs(ctx, onDialogOpen, listener.onDialogClose) : session && waitForFinalTurnHandlers(session),
  ];

  return () => {
    clearImmediate(idleCheck);
    for (const cleanup of cleanups) cleanup?.();
    // Print mode shuts down before the end of the run is handled, and before a compaction.
    if (session && !ctx.hasUI && !session.isStreaming && !session.isRetrying)
      listener.onRunEnd(ctx, getRunOutcome(finalMessages));
  };
}

export function watchLegacyHostRuns(events: HostEventSource, listener: RunListener): void {
  let stopWatching: (() => void) | undefined;
  events.on("agent_start", (_event, ctx) => listener.onRunStart(ctx));
  events.on("session_start", (_event, ctx) => {
    stopWatching?.();
    stopWatching = watchSession(events, ctx, listener);
  });
  events.on("session_shutdown", () => stopWatching?.());
}
