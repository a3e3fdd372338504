import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { MessagePart } from "../accounting/parts.ts";
import type { WindowUsage } from "../accounting/window-usage.ts";
import type { HistorySource } from "./history/source.ts";
import type { ToolSwitcher } from "./tool-switching.ts";

export type PruneAction = "pruneParts" | "restoreParts" | "togglePin";

/** The parts of the other features' APIs that the inspector uses. */
export interface FeatureApis {
  pruning: {
    /** Resolves to the lines that the user must confirm before `applyAction`, if any. */
    previewAction(ctx: ExtensionContext, action: PruneAction, parts: MessagePart[]): Promise<string[] | undefined>;
    /** Resolves to a message that describes the result. */
    applyAction(ctx: ExtensionContext, action: PruneAction, parts: MessagePart[]): Promise<string>;
    estimatePrunableTokens(ctx: ExtensionContext, scheduling: "yielding"): Promise<number>;
    /** Loads the pruning code ahead of its first use. */
    preload(): Promise<unknown>;
  };
  recall: HistorySource;
  compaction: {
    /** The context size from which extractive compaction may run. Undefined if it is off. */
    getBudgetTokens(ctx: ExtensionContext): number | undefined;
  };
  alerts: {
    /** The token counts at which a threshold alert fires. */
    getThresholds(usage: WindowUsage): number[];
  };
}

export interface InspectorDependencies extends FeatureApis {
  toolSwitcher: ToolSwitcher;
}
