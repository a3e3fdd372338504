import type { CompactionEntry, CustomEntry } from "@mariozechner/pi-coding-agent";
import type { AgentMessage, AssistantMessage, ContextEditEntry, HostEntry, ToolCall } from "../host/types.ts";
import { getContentRefs } from "../session/content-refs.ts";
import { getEntryMessage, isAbortedOrFailed, SessionHistory } from "../session/history.ts";
import { getPrefixChanges } from "../session/prefix-changes.ts";
import { PRUNE_ENTRY_TYPE, PruneState } from "../session/prune-state.ts";
import { isToolSwitchEntry, type ToolSwitchEntryData } from "../session/tool-switches.ts";
import { sumBy, sumTokens } from "./allocation.ts";
import { type MessagePart, measureStubbedPart, splitMessage, type TokenCount } from "./parts.ts";
import { isCacheRefresh } from "./prompt-cache.ts";
import { isThinkingLost } from "./thinking.ts";
import { getPromptTokens, TokenAttribution } from "./token-attribution.ts";

export interface ContextMessage {
  /** The index of its entry on the branch, or -1 for a compaction summary. */
  entryIndex: number;
  message: AgentMessage;
  parts: MessagePart[];
}

/** An entry that changed messages that were already in the context. */
export interface HistoryRewrite {
  entryIndex: number;
  kind: "compaction" | "prune" | "restore";
  /** Negative if the context shrank. */
  deltaTokens: number;
}

/** A request with usage, even if it has since been compacted. */
export interface RequestRecord {
  response: AssistantMessage;
  entryIndex: number;
  /** The parts that were new in the request. */
  addedParts: MessagePart[];
  /** The latest rewrite since the previous request. */
  rewriteKind: HistoryRewrite["kind"] | undefined;
  /** Whether its system prompt or tools differ from the previous request's. */
  hasPrefixChanged: boolean;
  /** Whether a `context_edit` entry precedes it. */
  hasContextEdit: boolean;
  /** The time since the prompt cache was last renewed, by a response or by cache warming. */
  idleMs: number;
}

type PendingRequest = Pick<RequestRecord, "addedParts" | "rewriteKind" | "hasPrefixChanged" | "hasContextEdit">;

const createPendingRequest = (): PendingRequest => ({
  addedParts: [],
  rewriteKind: undefined,
  hasPrefixChanged: false,
  hasContextEdit: false,
});

function collectParts(messages: readonly ContextMessage[]): MessagePart[] {
  // flatMap takes several times as long.
  const allParts: MessagePart[] = [];
  for (const { parts } of messages) for (const part of parts) allParts.push(part);
  return allParts;
}

const indexCallsById = (calls: readonly (ToolCall | undefined)[]): Map<string, ToolCall> =>
  new Map(calls.flatMap((call) => (call ? [[call.id, call]] : [])));

/** The token accounting of one branch, updated one entry at a time. */
export class BranchState {
  /** The messages in the context. */
  messages: ContextMessage[] = [];
  readonly requests: RequestRecord[] = [];
  readonly rewrites: HistoryRewrite[] = [];
  readonly pruneState = new PruneState();
  readonly attribution = new TokenAttribution(() =>
    collectParts([...new Set([...this.allMessages, ...this.messages])]),
  );
  /** Append-only. */
  readonly entries: HostEntry[] = [];
  /** The tools that the user has switched on (true) or off (false) since the latest response with usage. */
  readonly pendingToolSwitches = new Map<string, boolean>();
  /** The latest successful response. Under a virtual model, it names the physical model. */
  lastResponse: AssistantMessage | undefined;
  /** Includes compacted messages, because a later compaction entry can keep them again. Excludes summaries. */
  private readonly allMessages: ContextMessage[] = [];
  private readonly partsByKey = new Map<string, MessagePart[]>();
  /** The previous counts of thinking that a prefix change has invalidated. */
  private readonly lostThinkingCounts = new Map<MessagePart, TokenCount>();
  private wasUsageStale = false;
  private unansweredCalls: ToolCall[] = [];
  private pendingRequest = createPendingRequest();
  private cacheRefreshMs: number | undefined;
  private readonly cwd: string;
  private readonly history: SessionHistory;
  private readonly hasPrefixChanged: (response: AssistantMessage) => boolean;

  /** `hasPrefixChanged` tells whether a response's request had another prompt or other tools than the previous one. */
  constructor(cwd: string, hasPrefixChanged: (response: AssistantMessage) => boolean = () => false) {
    this.cwd = cwd;
    this.history = new SessionHistory(cwd);
    this.hasPrefixChanged = hasPrefixChanged;
  }

  /** The parts in the context. */
  getParts(): MessagePart[] {
    return collectParts(this.messages);
  }

  /** Built on first use and then incrementally, by at most `maxEntryCount` entries per call. */
  getHistory(maxEntryCount: number = Number.POSITIVE_INFINITY): SessionHistory {
    const { entryCount } = this.history;
    for (const entry of this.entries.slice(entryCount, entryCount + maxEntryCount)) this.history.applyEntry(entry);
    return this.history;
  }

  /** Below 1 if the parts' sum exceeds the provider's total, as when another extension removes content. */
  getTokenScale(): number {
    const { lastMeasuredResponse, total } = this.attribution;
    if (!lastMeasuredResponse) return 1;
    return Math.min(1, total / (sumBy(this.messages, ({ parts }) => sumTokens(parts)) || 1));
  }

  estimateStubTokens(part: MessagePart, stub: string): number {
    return this.attribution.estimate(measureStubbedPart(part, stub));
  }

  applyEntry(entry: HostEntry): void {
    this.entries.push(entry);
    const message = getEntryMessage(entry);
    if (message && entry.type === "compaction") this.applyCompaction(entry, message);
    else if (message) this.addMessage(message);
    else if (entry.type === "context_edit") this.applyContextEdit(entry);
    else if (entry.type === "model_change") this.attribution.selectModel(`${entry.provider}/${entry.modelId}`);
    else if (entry.type === "custom" && entry.customType === PRUNE_ENTRY_TYPE) this.applyPruneEntry(entry);
    else if (isToolSwitchEntry(entry)) this.applyToolSwitch(entry.data);
    if (isCacheRefresh(entry)) this.cacheRefreshMs = Date.parse(entry.timestamp);
    this.updateLostThinking(entry);
  }

  private addMessage(message: AgentMessage): void {
    // pi 1.x stores changes to the prompt and the tools as system messages. They belong to the request prefix.
    if ((message.role as string) === "system") {
      this.markPrefixChanged();
      return;
    }
    // Parallel calls can have equal ids, so each result takes the first call that matches.
    const callIndex =
      message.role === "toolResult" ? this.unansweredCalls.findIndex(({ id }) => id === message.toolCallId) : -1;
    const calls = indexCallsById(callIndex < 0 ? [] : this.unansweredCalls.splice(callIndex, 1));
    let parts = splitMessage(message, calls, this.cwd, getContentRefs(message, this.allMessages));
    if (message.role === "assistant") parts = this.applyResponse(message, parts);
    else this.attribution.add(parts);
    this.pendingRequest.addedParts.push(...parts);
    this.indexParts(parts);
    const contextMessage = { entryIndex: this.entries.length - 1, message, parts };
    this.messages.push(contextMessage);
    this.allMessages.push(contextMessage);
  }

  private indexParts(parts: readonly MessagePart[]): void {
    for (const part of parts) if (part.key !== undefined) this.partsByKey.getOrInsert(part.key, []).push(part);
  }

  private applyResponse(response: AssistantMessage, visibleParts: MessagePart[]): MessagePart[] {
    if (this.hasPrefixChanged(response)) this.markPrefixChanged();
    const parts = this.attribution.applyResponse(response, visibleParts);
    this.unansweredCalls = parts.flatMap(({ call }) => call ?? []);
    if (!isAbortedOrFailed(response)) this.lastResponse = response;
    if (this.attribution.lastMeasuredResponse === response) this.pendingToolSwitches.clear();
    if (getPromptTokens(response) > 0) {
      const idleMs = response.timestamp - (this.cacheRefreshMs ?? response.timestamp);
      this.requests.push({ ...this.pendingRequest, response, entryIndex: this.entries.length - 1, idleMs });
      this.pendingRequest = createPendingRequest();
    }
    return parts;
  }

  private markPrefixChanged(): void {
    this.attribution.hasPrefixChanged = true;
    this.pendingRequest.hasPrefixChanged = true;
  }

  private applyToolSwitch({ toolNames, enabled }: ToolSwitchEntryData): void {
    this.markPrefixChanged();
    for (const name of toolNames)
      if (this.pendingToolSwitches.get(name) === !enabled) this.pendingToolSwitches.delete(name);
      else this.pendingToolSwitches.set(name, enabled);
  }

  private findEntryIndex(entryId: string): number {
    return this.entries.findLastIndex(({ id }) => id === entryId);
  }

  private applyCompaction({ firstKeptEntryId }: CompactionEntry, summary: AgentMessage): void {
    const previousTokens = sumTokens(this.getParts());
    const firstKeptIndex = this.findEntryIndex(firstKeptEntryId);
    const keptMessages = this.allMessages.filter(
      ({ entryIndex }) => firstKeptIndex >= 0 && entryIndex >= firstKeptIndex,
    );
    const parts = splitMessage(summary, new Map(), this.cwd);
    this.attribution.resetBaseline(collectParts(keptMessages));
    this.attribution.add(parts);
    this.messages = [{ entryIndex: -1, message: summary, parts }, ...keptMessages];
    this.recordRewrite("compaction", sumTokens(this.getParts()) - previousTokens);
  }

  /** Whether the message of the entry at `entryIndex` has not been compacted. */
  private isInContext(entryIndex: number): boolean {
    return this.messages.some((message) => message.entryIndex === entryIndex);
  }

  private applyContextEdit({ targetId, replacement, timestamp }: ContextEditEntry): void {
    const targetIndex = this.findEntryIndex(targetId);
    const messageIndex = this.allMessages.findLastIndex(({ entryIndex }) => entryIndex === targetIndex);
    const target = this.allMessages[messageIndex];
    if (!target) return;
    const previousParts = target.parts;
    target.message = { ...target.message, ...replacement } as AgentMessage;
    const refs = getContentRefs(target.message, this.allMessages, messageIndex);
    const calls = indexCallsById(previousParts.map(({ call }) => call));
    target.parts = replacement ? splitMessage(target.message, calls, this.cwd, refs) : [];
    for (const part of target.parts) {
      part.tokens = this.attribution.estimate(part.size);
      this.applyStub(part);
    }
    this.indexParts(target.parts);
    if (!this.isInContext(targetIndex)) return;
    this.attribution.applyTokenDelta(sumTokens(target.parts) - sumTokens(previousParts), Date.parse(timestamp));
    this.pendingRequest.hasContextEdit = true;
  }

  private applyPruneEntry(entry: CustomEntry): void {
    const changedKeys = this.pruneState.apply(entry);
    if (changedKeys.size === 0) return;
    const [scale, parts] = [this.getTokenScale(), this.getParts()];
    const previousTokens = sumTokens(parts);
    for (const key of changedKeys) for (const part of this.partsByKey.get(key) ?? []) this.applyStub(part);
    const deltaTokens = sumTokens(parts) - previousTokens;
    this.attribution.applyTokenDelta(Math.round(deltaTokens * scale), Date.parse(entry.timestamp));
    this.recordRewrite(deltaTokens < 0 ? "prune" : "restore", deltaTokens);
  }

  /** Updates the count of `part` to match the prune state. */
  private applyStub(part: MessagePart): void {
    const stub = part.key === undefined ? undefined : this.pruneState.stubs.get(part.key);
    const original = part.pruned?.original ?? { tokens: part.tokens, measured: part.measured };
    if (stub === undefined) Object.assign(part, original, { pruned: undefined });
    else
      Object.assign(part, { tokens: this.estimateStubTokens(part, stub), measured: false, pruned: { stub, original } });
  }

  private recordRewrite(kind: HistoryRewrite["kind"], deltaTokens: number): void {
    this.rewrites.push({ entryIndex: this.entries.length - 1, kind, deltaTokens });
    this.pendingRequest.rewriteKind = kind;
  }

  /** Invalidated thinking is removed from requests. It returns if the change is reverted before the next request. */
  private updateLostThinking({ timestamp }: HostEntry): void {
    const { isUsageStale } = getPrefixChanges(this.entries);
    const needsUpdate = isUsageStale || this.wasUsageStale;
    this.wasUsageStale = isUsageStale;
    if (!needsUpdate) return;
    const parts = this.getParts().filter(({ kind }) => kind === "thinking");
    const previousTokens = sumTokens(parts);
    for (const part of parts)
      if (isThinkingLost(this.entries, part.message)) {
        this.lostThinkingCounts.getOrInsert(part, { tokens: part.tokens, measured: part.measured });
        Object.assign(part, { tokens: 0, measured: false });
      } else {
        Object.assign(part, this.lostThinkingCounts.get(part));
        this.lostThinkingCounts.delete(part);
      }
    const deltaTokens = sumTokens(parts) - previousTokens;
    if (deltaTokens !== 0) this.attribution.applyTokenDelta(deltaTokens, Date.parse(timestamp));
  }
}
