import type { AssistantMessage, HostEntry } from "../host/types.ts";
import { getMessageKey, toMessageKey } from "./content-refs.ts";
import { isAbortedOrFailed } from "./history.ts";
import { PRUNE_ENTRY_TYPE, PruneState } from "./prune-state.ts";
import { TOOL_SWITCH_ENTRY_TYPE } from "./tool-switches.ts";

const SIGNATURE_ERROR_PATTERN = /invalid `?signature`? in `?thinking`? block/i;
const NO_CHANGE = Number.POSITIVE_INFINITY;

/**
 * Records which responses on a branch were produced with a prompt prefix that has changed since. It depends only on
 * the entries, so every request and every resumed process gets the same result.
 */
class PrefixChanges {
  private readonly entries: readonly HostEntry[];
  private entryCount = 0;
  private readonly entryIndexByMessageKey = new Map<string, number>();
  /** The entry indexes of responses, ascending, that no sent change has affected. */
  private readonly unaffectedResponses: number[] = [];
  private readonly affectedResponses = new Set<number>();
  private readonly pruneState = new PruneState();
  /** The stubs in the latest request. A prune that is restored before the next request changes nothing. */
  private sentStubs: ReadonlyMap<string, string> = new Map();
  /** The first entry indexes that changes since the latest response affect: by stubs, and by all other causes. */
  private pending = { stubIndex: NO_CHANGE, otherIndex: NO_CHANGE };
  /** The first affected entry index and the latest time of those changes, including reverted ones. */
  private attempted: { entryIndex: number; timeMs: number } | undefined;
  private isLatestResponseAffected = false;

  constructor(entries: readonly HostEntry[]) {
    this.entries = entries;
  }

  /** Whether the latest response's usage describes a prompt that has changed since. */
  get isUsageStale(): boolean {
    return this.pendingIndex !== NO_CHANGE || this.isLatestResponseAffected;
  }

  private get pendingIndex(): number {
    return Math.min(this.pending.stubIndex, this.pending.otherIndex);
  }

  /** `response` may be one of the copies that pi makes for a request. */
  hasChangedBefore(response: AssistantMessage): boolean {
    const entryIndex = this.entryIndexByMessageKey.get(getMessageKey(response)) ?? -1;
    return entryIndex >= this.pendingIndex || this.affectedResponses.has(entryIndex);
  }

  applyNewEntries(): this {
    for (let entry = this.entries[this.entryCount]; entry; entry = this.entries[++this.entryCount])
      this.applyEntry(entry);
    return this;
  }

  private applyEntry(entry: HostEntry): void {
    if (entry.type === "message") {
      const { message } = entry;
      const isFailedResponse = message.role === "assistant" && isAbortedOrFailed(message);
      // A rejection reveals a change that has no entry, such as a new system prompt.
      if (isFailedResponse && SIGNATURE_ERROR_PATTERN.test(message.errorMessage ?? "")) this.addChange(entry, 0);
      if (isFailedResponse) return;
      this.entryIndexByMessageKey.getOrInsert(getMessageKey(message), this.entryCount);
      if (message.role === "assistant") this.applyResponse(message);
    } else if (entry.type === "context_edit") {
      const targetIndex = this.entries.findLastIndex(({ id }) => id === entry.targetId);
      if (targetIndex >= 0) this.addChange(entry, targetIndex);
    } else if (entry.type === "compaction" || (entry.type === "custom" && entry.customType === TOOL_SWITCH_ENTRY_TYPE))
      this.addChange(entry, 0);
    else if (
      entry.type === "custom" &&
      entry.customType === PRUNE_ENTRY_TYPE &&
      this.pruneState.apply(entry).size > 0
    ) {
      this.pending.stubIndex = this.findFirstChangedStubIndex();
      this.recordAttempt(entry, this.pending.stubIndex);
    }
  }

  private addChange(entry: HostEntry, entryIndex: number): void {
    this.pending.otherIndex = Math.min(this.pending.otherIndex, entryIndex);
    this.recordAttempt(entry, entryIndex);
  }

  private recordAttempt({ timestamp }: HostEntry, entryIndex: number): void {
    this.attempted = {
      entryIndex: Math.min(this.attempted?.entryIndex ?? NO_CHANGE, entryIndex),
      timeMs: Date.parse(timestamp),
    };
  }

  private findFirstChangedStubIndex(): number {
    const { stubs } = this.pruneState;
    return [...stubs.keys(), ...this.sentStubs.keys()]
      .filter((key) => stubs.get(key) !== this.sentStubs.get(key))
      .reduce((min, key) => Math.min(min, this.getFirstAffectedIndex(key)), NO_CHANGE);
  }

  /** A change to a call does not affect its own response, unless that has thinking after a call. */
  private getFirstAffectedIndex(contentKey: string): number {
    const entryIndex = this.entryIndexByMessageKey.get(toMessageKey(contentKey)) ?? NO_CHANGE;
    const entry = this.entries[entryIndex];
    if (entry?.type !== "message" || entry.message.role !== "assistant") return entryIndex;
    const blockTypes = entry.message.content.map(({ type }) => type);
    return blockTypes.lastIndexOf("thinking") > blockTypes.indexOf("toolCall") ? entryIndex : entryIndex + 1;
  }

  private applyResponse({ timestamp }: AssistantMessage): void {
    // `timestamp` is the start of the request, so a later change happened while the response was streaming.
    const concurrentIndex = this.attempted && this.attempted.timeMs > timestamp ? this.attempted.entryIndex : NO_CHANGE;
    const firstIndex = Math.min(this.pendingIndex, concurrentIndex);
    while ((this.unaffectedResponses.at(-1) ?? -1) >= firstIndex)
      this.affectedResponses.add(this.unaffectedResponses.pop() as number);
    this.isLatestResponseAffected = concurrentIndex !== NO_CHANGE;
    if (this.isLatestResponseAffected) this.affectedResponses.add(this.entryCount);
    else this.unaffectedResponses.push(this.entryCount);
    if (this.attempted) this.sentStubs = new Map(this.pruneState.stubs);
    this.pending = { stubIndex: NO_CHANGE, otherIndex: NO_CHANGE };
    this.attempted = undefined;
  }
}

const changesByBranch = new WeakMap<readonly HostEntry[], PrefixChanges>();

/** `entries` is an append-only array, such as `BranchState.entries`. Each of its entries is read once. */
export const getPrefixChanges = (entries: readonly HostEntry[]): PrefixChanges =>
  changesByBranch.getOrInsertComputed(entries, () => new PrefixChanges(entries)).applyNewEntries();
