import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { sumTokens } from "../../accounting/allocation.ts";
import { estimateRebuildCost } from "../../accounting/prompt-cache.ts";
import type { Services } from "../../accounting/register.ts";
import { estimateThinkingLoss, formatThinkingLoss } from "../../accounting/thinking.ts";
import { getRunMode } from "../../host/environment.ts";
import type { OwnCompactionDraft } from "../../session/compaction-entry.ts";
import { formatPercent, formatPlural, formatTokens } from "../../utils/format.ts";
import { parseCommandArguments } from "../command-arguments.ts";
import { formatTokenRow, MIN_DISPLAYED_COST } from "../preview-format.ts";
import { readPlanInput } from "./compactor.ts";
import { type CompactionPlan, type PlanInput, planCompaction } from "./plan.ts";

const SECTION_LABELS: Readonly<Record<keyof CompactionPlan["sectionTokens"], string>> = {
  userMessages: "your messages, verbatim",
  modelSummary: "the earlier model-written summary",
  activity: "what was done",
  recentResults: "recent output",
  workingSet: "current text of the working files",
  outlines: "other files",
  openState: "open failures, to-do lists, instructions and pins",
};
const [COMPACT_CHOICE, VIEW_CHOICE, CANCEL_CHOICE] = ["Compact", "Read the summary first", "Cancel"];

function formatPreview(plan: CompactionPlan, { branch, contextTokens, model, isCacheCold }: PlanInput): string {
  const { tokensAfter, sectionTokens, tailParts, tailRequestCount } = plan;
  const savedTokens = contextTokens - tokensAfter;
  const rebuildCost = isCacheCold ? 0 : estimateRebuildCost(model, tokensAfter);
  return [
    `Compacting frees ~${formatTokens(savedTokens)} of ${formatTokens(contextTokens)} tokens (${formatPercent(savedTokens, contextTokens)}), with no model call. The model keeps:`,
    ...Object.entries(SECTION_LABELS).flatMap(([name, label]) => {
      const tokens = sectionTokens[name as keyof typeof SECTION_LABELS];
      return tokens ? formatTokenRow(tokens, label) : [];
    }),
    formatTokenRow(sumTokens(tailParts), `the last ${formatPlural(tailRequestCount, "request")}, unchanged`),
    `Everything else stays searchable.${rebuildCost >= MIN_DISPLAYED_COST ? ` Rebuilding the prompt cache costs about $${rebuildCost.toFixed(2)}.` : ""}`,
    formatThinkingLoss(estimateThinkingLoss(branch.entries, tailParts)) ?? [],
  ]
    .flat()
    .join("\n");
}

async function confirmPlan(ctx: ExtensionContext, preview: string, summary: string): Promise<boolean> {
  if (getRunMode(ctx) !== "tui") return ctx.ui.confirm("Compact the context?", `${preview}\n\n${summary}`);
  for (;;) {
    const choice = await ctx.ui.select(preview, [COMPACT_CHOICE, VIEW_CHOICE, CANCEL_CHOICE]);
    if (choice !== VIEW_CHOICE) return choice === COMPACT_CHOICE;
    await ctx.ui.editor("The summary. Changes made here are discarded.", summary);
  }
}

export async function handleCompactCommand(
  services: Services,
  ctx: ExtensionContext,
  args: string,
  commitCompaction: (draft: OwnCompactionDraft) => Promise<void>,
): Promise<void> {
  const { notifier } = services;
  const { flags, text } = parseCommandArguments(args, ["--yes"]);
  if (text) throw new Error(`unexpected argument "${text}"; expected only --yes. pi's /compact takes instructions`);
  const input = await readPlanInput(services, ctx);
  const plan = planCompaction(input, "command");
  if ("skipReason" in plan || plan.tokensAfter >= input.contextTokens)
    return notifier.notify(
      ctx,
      "Nothing to compact: the context holds little besides the recent messages, which stay.",
    );
  const preview = formatPreview(plan, input);
  if (flags.has("--yes")) notifier.notify(ctx, preview);
  else if (!ctx.hasUI)
    return notifier.notify(ctx, `${preview}\n\n${plan.draft.summary}\n\nRun /context-compact --yes to compact.`);
  else if (!(await confirmPlan(ctx, preview, plan.draft.summary)))
    return notifier.notify(ctx, "Nothing was compacted.");
  await commitCompaction(plan.draft);
}
