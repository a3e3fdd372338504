import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { captureAgentSession } from "./agent-session.ts";
import type {
  CompactionDraft,
  CompactionPreparation,
  CompactionReason,
  HostEventByType,
  HostEventSource,
} from "./types.ts";

export type CompactionEvent = HostEventByType<"session_before_compact">;
export type CompactionAnswer = { compaction: CompactionDraft } | { cancel: true } | undefined;

export interface CompactionHandlers {
  /** Runs in load order, like any handler. */
  prepare(event: CompactionEvent, ctx: ExtensionContext, reason: CompactionReason): Promise<CompactionAnswer>;
  /** Runs last, and only if no extension has supplied a summary or cancelled. */
  answer(event: CompactionEvent, ctx: ExtensionContext, reason: CompactionReason): Promise<CompactionAnswer>;
}

/** Emits `session_before_compact` to the other extensions for a compaction that pi did not start. */
export type OtherExtensionsQuery = (
  ctx: ExtensionContext,
  createPreparation: () => CompactionPreparation,
) => Promise<CompactionAnswer>;

/** The members of pi's `ExtensionRunner` that are used here. */
interface Runner {
  extensions?: { handlers: Map<string, unknown[]> }[];
  emit(event: { type: string }): Promise<{ cancel?: boolean; compaction?: unknown } | undefined>;
  createContext(): ExtensionContext;
}

const EVENT_TYPE = "session_before_compact";

/**
 * pi takes the last handler's result and hides earlier results from later handlers, so a handler cannot defer to
 * another extension. If, and only if, another one subscribes, the runner's `emit` is wrapped to call `answer` afterwards.
 */
export function subscribeCompactionHandlers(
  events: HostEventSource,
  handlers: CompactionHandlers,
  getReason: (event: CompactionEvent) => CompactionReason,
  /** A compaction that this extension requested, which takes precedence over all handlers. */
  getRequestedDraft: () => CompactionDraft | undefined = () => undefined,
): OtherExtensionsQuery {
  let emitToHandlers: Runner["emit"] | undefined;
  let ownEvent: object | undefined;
  const answer = async (event: CompactionEvent, ctx: ExtensionContext): Promise<CompactionAnswer> =>
    (await events.runGuarded(ctx, "compaction", () =>
      handlers.answer(event, ctx, getReason(event)),
    )) as CompactionAnswer;

  function wrapRunner(_event: unknown, ctx: ExtensionContext): void {
    if (emitToHandlers) return;
    const runner = captureAgentSession(ctx)?.extensionRunner as unknown as Runner | undefined;
    const subscriberCount = runner?.extensions?.filter((extension) => extension.handlers.has(EVENT_TYPE)).length ?? 0;
    if (!runner || subscriberCount < 2) return;
    const emit = runner.emit.bind(runner);
    emitToHandlers = emit;
    runner.emit = (event) => {
      if (event.type !== EVENT_TYPE) return emit(event);
      const compaction = getRequestedDraft();
      if (compaction) return Promise.resolve({ compaction });
      return emit(event).then(async (result) =>
        result?.cancel || result?.compaction ? result : answer(event as CompactionEvent, runner.createContext()),
      );
    };
  }
  events.on("session_start", wrapRunner);
  // An extension can subscribe after the session has started.
  events.on("before_agent_start", wrapRunner);

  events.on(EVENT_TYPE, async (event, ctx) => {
    if (event === ownEvent) return undefined;
    const compaction = getRequestedDraft();
    if (compaction) return { compaction };
    const result = await events.runGuarded(ctx, "pruning", () => handlers.prepare(event, ctx, getReason(event)));
    return result ?? (emitToHandlers ? undefined : answer(event, ctx));
  });

  return async (ctx, createPreparation) => {
    if (!emitToHandlers) return undefined;
    const event = {
      type: EVENT_TYPE,
      preparation: createPreparation(),
      branchEntries: ctx.sessionManager.getBranch(),
      reason: "threshold",
      willRetry: false,
      signal: ctx.signal ?? new AbortController().signal,
    };
    ownEvent = event;
    const result = await emitToHandlers(event);
    return result?.cancel || result?.compaction ? (result as CompactionAnswer) : undefined;
  };
}
