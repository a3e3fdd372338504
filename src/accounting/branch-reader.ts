import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { HostEntry } from "../host/types.ts";
import { sumBy, sumTokens } from "./allocation.ts";
import { BranchState } from "./branch-state.ts";
import type { TokenEstimate } from "./estimate.ts";
import {
  estimateSwitchedTokens,
  measurePrefix,
  type PrefixUsage,
  type RequestPrefix,
  resolvePrefixUsage,
} from "./request-prefix.ts";
import type { RequestRecorder } from "./request-recorder.ts";
import type { WindowUsage } from "./window-usage.ts";

/** The longest time for which reading a session blocks the event loop. */
const TIME_SLICE_MS = 6;

/** Follows the session's current branch, and reads each entry once. */
export class BranchReader {
  branch: BranchState;
  private readonly pi: ExtensionAPI;
  private readonly recorder: RequestRecorder;
  private leafId: string | null = null;
  /** The unread entries, in reverse order. */
  private backlog: HostEntry[] = [];
  private prefixCache: { key: string; sizes: TokenEstimate[] } | undefined;

  constructor(pi: ExtensionAPI, recorder: RequestRecorder, cwd: string) {
    this.pi = pi;
    this.recorder = recorder;
    this.branch = this.createBranch(cwd);
  }

  /** Reads new entries for at most one time slice. Returns whether `branch` is now up to date. */
  readEntries(sessionManager: ExtensionContext["sessionManager"]): boolean {
    const deadline = performance.now() + TIME_SLICE_MS;
    const newEntries: HostEntry[] = [];
    let entryId = sessionManager.getLeafId();
    while (entryId !== null && entryId !== this.leafId) {
      const entry = sessionManager.getEntry(entryId);
      if (entry) newEntries.push(entry);
      entryId = entry?.parentId ?? null;
    }
    if (entryId !== this.leafId) {
      this.branch = this.createBranch(sessionManager.getCwd());
      this.backlog = [];
    }
    if (newEntries.length > 0) this.backlog = newEntries.concat(this.backlog);
    this.leafId = sessionManager.getLeafId();
    for (let entry = this.backlog.pop(); entry; entry = performance.now() < deadline ? this.backlog.pop() : undefined)
      this.branch.applyEntry(entry);
    return this.backlog.length === 0;
  }

  /** The size of the next request, whose system prompt and tools are `prefix`. */
  getTokenCount(prefix: RequestPrefix): Pick<WindowUsage, "tokens" | "basis" | "exact"> {
    const { lastMeasuredResponse, total, exact } = this.branch.attribution;
    const { tokens, deltaTokens } = this.getPrefixUsage(prefix);
    if (!lastMeasuredResponse)
      return { tokens: tokens + sumTokens(this.branch.getParts()), basis: "estimate", exact: false };
    return { tokens: Math.max(0, total + deltaTokens), basis: "provider", exact: exact && deltaTokens === 0 };
  }

  getPrefixUsage(prefix: RequestPrefix): PrefixUsage {
    const { attribution, pendingToolSwitches } = this.branch;
    const key = `${prefix.tools.map(({ name }) => name)}\n${prefix.prompt}`;
    if (this.prefixCache?.key !== key) this.prefixCache = { key, sizes: measurePrefix(prefix) };
    const switchableTools = pendingToolSwitches.size > 0 ? this.pi.getAllTools() : [];
    return resolvePrefixUsage(attribution, {
      tokens: sumBy(this.prefixCache.sizes, (size) => attribution.estimate(size)),
      switchedTokens: estimateSwitchedTokens(attribution, pendingToolSwitches, switchableTools),
      isResumed: !this.recorder.hasReceived(attribution.lastMeasuredResponse),
    });
  }

  private createBranch(cwd: string): BranchState {
    return new BranchState(cwd, (response) => this.recorder.hasPrefixChanged(response));
  }
}
