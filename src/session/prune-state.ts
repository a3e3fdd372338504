import type { CustomEntry } from "@mariozechner/pi-coding-agent";
import type { AgentMessage } from "../host/types.ts";
import { applyStubs } from "./stubs.ts";

export const PRUNE_ENTRY_TYPE = "context-keeper:prune";
export const PRUNE_ENTRY_VERSION = 1;

/** The data of one session entry. Keys are those of `getContentRefs`. */
export interface PruneEntryData {
  /** Stubs by key. They are stored, not derived, so that a later release cannot change a cached prompt. */
  prune?: Record<string, string>;
  restore?: string[];
  pin?: string[];
  unpin?: string[];
}

/** The cumulative result of the prune entries on a branch. */
export class PruneState {
  readonly stubs = new Map<string, string>();
  readonly pins = new Set<string>();
  /** When each key was last pruned, also if it has been restored since. */
  readonly pruneTimesMs = new Map<string, number>();
  /** Whether the model may have seen a stub. */
  everPruned = false;
  /** Whether an entry was ignored because its version is not `PRUNE_ENTRY_VERSION`. */
  hasUnsupportedVersion = false;

  /** Mutates `messages`, which must be copies. */
  applyStubs(messages: readonly AgentMessage[]): void {
    applyStubs(messages, this.stubs);
  }

  /** Returns the keys whose content changed. */
  apply(entry: CustomEntry): Set<string> {
    const data = entry.data as (PruneEntryData & { version?: number }) | undefined;
    if (data?.version !== PRUNE_ENTRY_VERSION) {
      this.hasUnsupportedVersion = true;
      return new Set();
    }
    const { prune = {}, restore = [], pin = [], unpin = [] } = data;
    for (const [key, stub] of Object.entries(prune)) {
      this.stubs.set(key, stub);
      this.pruneTimesMs.set(key, Date.parse(entry.timestamp));
    }
    for (const key of restore) this.stubs.delete(key);
    for (const key of pin) this.pins.add(key);
    for (const key of unpin) this.pins.delete(key);
    this.everPruned ||= this.stubs.size > 0;
    return new Set([...Object.keys(prune), ...restore]);
  }
}
