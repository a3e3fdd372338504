import type {
  ContextEvent,
  ExtensionAPI,
  ExtensionContext,
  ExtensionEvent,
  SessionEntry,
} from "@mariozechner/pi-coding-agent";

export type AgentMessage = ContextEvent["messages"][number];
export type AssistantMessage = Extract<AgentMessage, { role: "assistant" }>;
export type ToolResultMessage = Extract<AgentMessage, { role: "toolResult" }>;
export type ToolCall = Extract<AssistantMessage["content"][number], { type: "toolCall" }>;
export type ContentBlocks = ToolResultMessage["content"];

export type CompactionReason = "manual" | "threshold" | "overflow";

export type CompactionPreparation = HostEventByType<"session_before_compact">["preparation"];

/** The fields of a compaction entry that an extension supplies. */
export interface CompactionDraft<Details = unknown> {
  summary: string;
  /** Null keeps no entry. */
  firstKeptEntryId: string | null;
  tokensBefore: number;
  details: Details;
}

/** pi 1.x only: the entries that `turn_end` and `agent_before_settle` handlers propose, which pi appends after the last handler. */
export interface TurnEndEntries {
  entries: { type: string }[];
}

interface CompactionTokenSettings {
  reserveTokens?: number;
  keepRecentTokens?: number;
}

/** `getSettings` exists only on pi 1.x. It omits defaults. */
export type CurrentHostApi = ExtensionAPI & {
  getSettings?: () => {
    externalEditor?: string;
    compaction?: CompactionTokenSettings & {
      enabled?: boolean;
      modelOverrides?: Record<string, CompactionTokenSettings>;
    };
  };
};

/** Events that only pi 1.x emits. Subscribing to them on pi 0.73 has no effect. */
type CurrentHostEvent =
  | ({ type: "agent_before_settle" } & TurnEndEntries)
  | { type: "agent_settled"; aborted: boolean }
  | { type: "ui_prompt_start"; kind: "select" | "confirm" | "input" | "editor" | "custom"; title?: string }
  | { type: "ui_prompt_end" }
  | { type: "session_compact_failed"; reason: string; errorMessage?: string; aborted: boolean; willRetry: boolean };

export type HostEvent = ExtensionEvent | CurrentHostEvent;
export type HostEventByType<Type extends HostEvent["type"]> = Extract<HostEvent, { type: Type }>;
export type HostEventHandler<Type extends HostEvent["type"]> = (
  event: HostEventByType<Type>,
  ctx: ExtensionContext,
) => unknown;

export interface HostEventSource {
  on<Type extends HostEvent["type"]>(type: Type, handler: HostEventHandler<Type>): void;
  runGuarded(ctx: ExtensionContext, taskName: string, task: () => unknown): Promise<unknown>;
}

/** pi 1.x only: replaces the content of the message in entry `targetId`, or omits it if `replacement` is null. */
export interface ContextEditEntry {
  type: "context_edit";
  id: string;
  parentId: string | null;
  timestamp: string;
  targetId: string;
  replacement: { content: unknown } | null;
}

export type HostEntry = SessionEntry | ContextEditEntry;
