import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { AgentMessage } from "../host/types.ts";
import { scaleTokensToTotal, sumBy, sumTokens } from "./allocation.ts";
import type { BranchState } from "./branch-state.ts";
import type { ContextTracker } from "./context-tracker.ts";
import { ItemFactory } from "./item-factory.ts";
import type { ContextItem } from "./items.ts";
import { normalizeToTotal, subtractFromOldest } from "./normalize.ts";
import { type ParsedRequest, parseRecordedRequest } from "./payload.ts";
import { extractRequestPrefix, reconcileWithRequest } from "./reconcile.ts";
import type { PrefixUsage, RequestPrefix } from "./request-prefix.ts";
import type { SourceRegistry } from "./source-registry.ts";

export interface BreakdownOptions {
  cwd: string;
  /** The prompt and the tools that pi has now. */
  prefix: RequestPrefix;
  prefixUsage: PrefixUsage;
  registry: SourceRegistry;
  /** The request of the latest response with usage, if this process sent it. */
  request: ParsedRequest | undefined;
}

export interface ContextBreakdown {
  /** Everything in the context. Their sum is exactly the tracker's usage. */
  items: ContextItem[];
  /** The system prompt that the items were built from. */
  prompt: string;
}

/** The sent prefix is more accurate than the current one, which lacks the changes that extensions make for a run. */
function selectPrefix({ pendingToolSwitches }: BranchState, { prefix, request }: BreakdownOptions): RequestPrefix {
  if (!request) return prefix;
  const { prompt, tools } = extractRequestPrefix(request, prefix);
  return {
    prompt,
    tools: [
      ...tools.filter(({ name }) => !pendingToolSwitches.has(name)),
      ...prefix.tools.filter(({ name }) => pendingToolSwitches.get(name)),
    ],
  };
}

export function buildBreakdown(branch: BranchState, options: BreakdownOptions): ContextBreakdown {
  const { attribution, messages } = branch;
  const { lastMeasuredResponse, removal } = attribution;
  const { prefixUsage } = options;
  const factory = new ItemFactory(options.registry, options.cwd);
  const prefix = selectPrefix(branch, options);
  const prefixItems = factory.createPrefixItems(prefix, attribution);
  const partItems = branch.getParts().map((part) => factory.createPartItem(part));
  scaleTokensToTotal(options.request ? sumTokens(prefixItems) : prefixUsage.tokens, prefixItems);
  if (!lastMeasuredResponse) return { items: [...prefixItems, ...partItems], prompt: prefix.prompt };

  const getItemsBefore = (response: AgentMessage): ContextItem[] => {
    const earlierMessages = messages.slice(
      0,
      messages.findLastIndex(({ message }) => message === response),
    );
    return partItems.slice(
      0,
      sumBy(earlierMessages, ({ parts }) => parts.length),
    );
  };
  const request = options.request?.blocks.some(({ kind }) => kind === "text") ? options.request : undefined;
  const injectedItems =
    request && !attribution.hasPendingRevision
      ? reconcileWithRequest(getItemsBefore(lastMeasuredResponse), request, attribution)
      : [];
  const items = [...prefixItems, ...partItems, ...injectedItems];
  const total = Math.max(0, attribution.total + prefixUsage.deltaTokens);
  const isRemovalIdentified = partItems.some(({ altered }) => altered);
  if (removal && !isRemovalIdentified) {
    const excessTokens = prefixUsage.tokens + sumTokens(partItems) - total;
    subtractFromOldest(getItemsBefore(removal.response), Math.min(removal.tokens, excessTokens));
  }
  return { items: normalizeToTotal(items, total, request !== undefined), prompt: prefix.prompt };
}

/** The breakdown of the session's current branch. */
export async function getBreakdown(tracker: ContextTracker, ctx: ExtensionContext): Promise<ContextBreakdown> {
  const branch = await tracker.syncBranch(ctx);
  const request = tracker.recorder.findRequest(branch.attribution.lastMeasuredResponse);
  return buildBreakdown(branch, {
    cwd: ctx.cwd,
    prefix: tracker.getRequestPrefix(ctx),
    prefixUsage: tracker.getPrefixUsage(ctx),
    registry: tracker.getSourceRegistry(ctx),
    request: request && parseRecordedRequest(request),
  });
}
