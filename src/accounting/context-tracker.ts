import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { HostAdapter } from "../host/adapter.ts";
import { getDeclaredTools } from "../host/environment.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import type { BranchReader } from "./branch-reader.ts";
import type { BranchState } from "./branch-state.ts";
import type { PrefixUsage, RequestPrefix } from "./request-prefix.ts";
import { RequestRecorder } from "./request-recorder.ts";
import { readSourceRegistry, type SourceRegistry } from "./source-registry.ts";
import type { WindowUsage } from "./window-usage.ts";

const loadBranchReader = createLazyImport(() => import("./branch-reader.ts"));

const VIRTUAL_MODEL_API = "pi-virtual";

/** The features' access to the account of the window. The first `syncBranch` loads the code that keeps it. */
export class ContextTracker {
  readonly recorder = new RequestRecorder();
  private readonly pi: ExtensionAPI;
  private readonly host: HostAdapter;
  private reader: BranchReader | undefined;

  constructor(pi: ExtensionAPI, host: HostAdapter) {
    this.pi = pi;
    this.host = host;
  }

  /** Updates the branch without blocking. Resolves immediately unless a session was just opened. */
  async syncBranch({ sessionManager }: ExtensionContext): Promise<BranchState> {
    if (!this.reader) {
      const { BranchReader } = await loadBranchReader();
      this.reader ??= new BranchReader(this.pi, this.recorder, sessionManager.getCwd());
    }
    while (!this.reader.readEntries(sessionManager)) await yieldToEventLoop();
    return this.reader.branch;
  }

  /** Fast. Until the session has been read, it returns pi's own count as an estimate. */
  getUsage(ctx: ExtensionContext): WindowUsage {
    const { enabled, reserveTokens } = this.host.getCompactionSettings(ctx);
    const getLimits = (contextWindow = 0): Pick<WindowUsage, "contextWindow" | "compactAbove"> => ({
      contextWindow,
      compactAbove: enabled ? contextWindow - reserveTokens : undefined,
    });
    if (this.reader?.readEntries(ctx.sessionManager))
      return {
        ...this.reader.getTokenCount(this.getRequestPrefix(ctx)),
        ...getLimits(this.getPhysicalModel(ctx)?.contextWindow),
      };
    const hostUsage = ctx.getContextUsage();
    return { tokens: hostUsage?.tokens ?? 0, basis: "estimate", exact: false, ...getLimits(hostUsage?.contextWindow) };
  }

  /** The selected model or, if that is virtual, the model of the latest response, whose limits pi applies. */
  getPhysicalModel(ctx: ExtensionContext): ExtensionContext["model"] {
    const response = ctx.model?.api === VIRTUAL_MODEL_API ? this.reader?.branch.lastResponse : undefined;
    return (response && ctx.modelRegistry.find(response.provider, response.model)) ?? ctx.model;
  }

  getRequestPrefix(ctx: ExtensionContext): RequestPrefix {
    return { prompt: ctx.getSystemPrompt(), tools: getDeclaredTools(this.pi, ctx) };
  }

  getPrefixUsage(ctx: ExtensionContext): PrefixUsage {
    if (!this.reader) throw new Error("getPrefixUsage was called before syncBranch");
    return this.reader.getPrefixUsage(this.getRequestPrefix(ctx));
  }

  getSourceRegistry(ctx: ExtensionContext): SourceRegistry {
    return readSourceRegistry(this.pi, ctx);
  }

  /** The files of the skills that pi loaded. */
  getSkillPaths(): string[] {
    return this.pi.getCommands().flatMap(({ source, sourceInfo }) => (source === "skill" ? [sourceInfo.path] : []));
  }
}
