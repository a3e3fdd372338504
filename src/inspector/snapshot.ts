import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { BranchState } from "../accounting/branch-state.ts";
import { getBreakdown } from "../accounting/breakdown.ts";
import { ItemFactory } from "../accounting/item-factory.ts";
import type { ContextItem } from "../accounting/items.ts";
import type { CachingModel } from "../accounting/prompt-cache.ts";
import type { Services } from "../accounting/register.ts";
import type { ToolDefinition } from "../accounting/request-prefix.ts";
import type { RequestRecorder } from "../accounting/request-recorder.ts";
import type { WindowUsage } from "../accounting/window-usage.ts";
import { getDisabledToolNames } from "../session/tool-switches.ts";
import type { Settings } from "../settings/schema.ts";
import { sanitizeLine } from "../utils/format.ts";
import type { InspectorDependencies } from "./dependencies.ts";

/** The data that the tabs display. It gives no access to pi. */
export interface InspectorSnapshot {
  modelName: string;
  model: CachingModel | undefined;
  cwd: string;
  settings: Settings;
  usage: WindowUsage;
  items: ContextItem[];
  prompt: string;
  /** The tools that the next request declares. */
  tools: ToolDefinition[];
  activeToolNames: ReadonlySet<string>;
  /** The tools that the user has switched off. */
  disabledToolNames: ReadonlySet<string>;
  /** Their definitions, with the tokens that they would have. */
  disabledToolItems: ContextItem[];
  branch: BranchState;
  recorder: Pick<RequestRecorder, "latest" | "previous">;
  alertThresholds: number[];
  /** The context size from which extractive compaction may run. Undefined if it is off. */
  budgetTokens: number | undefined;
}

/** The latest snapshot of each branch, which is reused while its inputs are unchanged. */
const snapshotCache = new WeakMap<BranchState, { inputs: unknown[]; snapshot: InspectorSnapshot }>();

export async function takeSnapshot(
  { pi, tracker, settings }: Services,
  ctx: ExtensionContext,
  { alerts, compaction, toolSwitcher }: InspectorDependencies,
): Promise<InspectorSnapshot> {
  const branch = await tracker.syncBranch(ctx);
  toolSwitcher.deactivateDisabledTools();
  const usage = tracker.getUsage(ctx);
  const prefix = tracker.getRequestPrefix(ctx);
  const modelName = ctx.model ? sanitizeLine(`${ctx.model.provider}/${ctx.model.id}`) : "no model";
  const inputs = [branch.entries.length, settings.current, JSON.stringify([modelName, usage, prefix])];
  const cached = snapshotCache.get(branch);
  if (cached?.inputs.every((input, index) => input === inputs[index])) return cached.snapshot;

  const disabledToolNames = getDisabledToolNames(branch.entries);
  const disabledTools = pi.getAllTools().filter(({ name }) => disabledToolNames.has(name));
  const snapshot: InspectorSnapshot = {
    ...(await getBreakdown(tracker, ctx)),
    modelName,
    model: tracker.getPhysicalModel(ctx),
    cwd: ctx.cwd,
    settings: settings.current,
    usage,
    tools: prefix.tools,
    activeToolNames: new Set(pi.getActiveTools()),
    disabledToolNames,
    disabledToolItems: new ItemFactory(tracker.getSourceRegistry(ctx), ctx.cwd)
      .createPrefixItems({ prompt: "", tools: disabledTools }, branch.attribution)
      .filter(({ kind }) => kind === "toolSchema"),
    branch,
    recorder: tracker.recorder,
    alertThresholds: alerts.getThresholds(usage),
    budgetTokens: compaction.getBudgetTokens(ctx),
  };
  snapshotCache.set(branch, { inputs, snapshot });
  return snapshot;
}
