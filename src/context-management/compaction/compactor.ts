import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { sumTokens } from "../../accounting/allocation.ts";
import type { BranchState } from "../../accounting/branch-state.ts";
import { createSkillPathResolver } from "../../accounting/items.ts";
import { isCacheCold } from "../../accounting/prompt-cache.ts";
import type { Services } from "../../accounting/register.ts";
import type { HostCompactionSettings } from "../../host/adapter.ts";
import type { CompactionPreparation, HostEventByType } from "../../host/types.ts";
import {
  createCompactionDetails,
  findLatestCompaction,
  type OwnCompactionDraft,
} from "../../session/compaction-entry.ts";
import { getCallPath } from "../../session/tool-calls.ts";
import { getLimits } from "./limits.ts";
import { prepareModelSummary } from "./model-summary.ts";
import { createSummaryInput, type PlanInput } from "./plan.ts";
import { buildSummaryAppendix } from "./summary/build.ts";

export { getKnownFiles, planCompaction } from "./plan.ts";

/** The share of pi's limit, and the token count, that the sections added to a model's summary may take. */
const APPENDIX_RATIO = 0.15;
const MAX_APPENDIX_TOKENS = 12_000;

export async function readPlanInput(services: Services, ctx: ExtensionContext): Promise<PlanInput> {
  const { tracker, host } = services;
  const branch = await tracker.syncBranch(ctx);
  const usage = tracker.getUsage(ctx);
  const getSkillName = createSkillPathResolver(ctx.cwd, tracker.getSkillPaths());
  const model = tracker.getPhysicalModel(ctx);
  // Without a cache, every request is billed in full and a compaction has no rebuild cost.
  const hasCache = branch.requests.slice(-10).some(({ response }) => response.usage.cacheRead > 0);
  return {
    branch,
    contextTokens: usage.tokens,
    contextWindow: usage.contextWindow,
    ...getLimits(services.settings.current.compaction, usage),
    keepRecentTokens: host.getCompactionSettings(ctx).keepRecentTokens,
    model,
    isCacheCold: !hasCache || isCacheCold(branch.entries, model),
    systemPrompt: ctx.getSystemPrompt(),
    isSkillPath: (path) => getSkillName(path) !== undefined,
  };
}

/** What pi would give a `session_before_compact` handler for the cut of `draft`. */
export function createPreparation(
  { messages, entries, pruneState }: BranchState,
  { firstKeptEntryId, tokensBefore }: OwnCompactionDraft,
  settings: HostCompactionSettings,
): CompactionPreparation {
  const firstKeptIndex = firstKeptEntryId ? entries.findLastIndex(({ id }) => id === firstKeptEntryId) : entries.length;
  const removedMessages = messages.filter(
    ({ entryIndex, message }) => entryIndex < firstKeptIndex && message.role !== "compactionSummary",
  );
  const messagesToSummarize = structuredClone(removedMessages.map(({ message }) => message));
  pruneState.applyStubs(messagesToSummarize);
  const calls = removedMessages.flatMap(({ parts }) => parts.flatMap(({ call }) => call ?? []));
  const getPaths = (toolName: string): Set<string> =>
    new Set(calls.flatMap((call) => (call.name === toolName && getCallPath(call)) || []));
  return {
    firstKeptEntryId: firstKeptEntryId ?? "",
    messagesToSummarize,
    turnPrefixMessages: [],
    isSplitTurn: false,
    tokensBefore,
    previousSummary: findLatestCompaction(entries)?.summary,
    fileOps: { read: getPaths("read"), written: getPaths("write"), edited: getPaths("edit") },
    settings,
  };
}

/** Runs pi's summarizer for `/compact`, and appends the user's messages and the recall ids. */
export async function createModelCompaction(
  services: Services,
  ctx: ExtensionContext,
  { preparation, customInstructions, signal }: HostEventByType<"session_before_compact">,
): Promise<OwnCompactionDraft | undefined> {
  const input = await readPlanInput(services, ctx);
  const { branch, contextTokens, contextWindow, limitTokens } = input;
  const firstKeptIndex = branch.entries.findLastIndex(({ id }) => id === preparation.firstKeptEntryId);
  // Everything that needs `ctx` precedes the request, during which the session can be replaced.
  const summaryInput = createSummaryInput(input, firstKeptIndex);
  const appendix = buildSummaryAppendix(summaryInput, Math.min(MAX_APPENDIX_TOKENS, limitTokens * APPENDIX_RATIO));
  const removedParts = branch.messages
    .filter(({ entryIndex, message }) => entryIndex < firstKeptIndex || message.role === "compactionSummary")
    .flatMap(({ parts }) => parts);
  const removedTokens = sumTokens(removedParts) * branch.getTokenScale();
  const modelPreparation = prepareModelSummary(preparation, summaryInput, contextWindow);
  const result = await services.host.summarizeWithModel(ctx, modelPreparation, customInstructions, signal);

  // pi appends its file lists even if the model wrote nothing.
  if (!/^\s*[^\s<]|^\s*<(?!(?:read|modified)-files>)/.test(result.summary)) return undefined;
  const summary = `${result.summary}\n\n${appendix}`;
  const details = createCompactionDetails({
    method: "summary",
    trigger: "command",
    tokensBefore: contextTokens,
    tokensAfter: Math.round(contextTokens - removedTokens + summaryInput.countTokens(summary)),
    modelSummaryLength: result.summary.length,
  });
  return { ...result, summary, details: { ...(result.details as object), ...details } };
}
