import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { sumBy } from "../../accounting/allocation.ts";
import type { Services } from "../../accounting/register.ts";
import { getTokenLimit } from "../../accounting/window-usage.ts";
import { formatPlural, formatTokens, getErrorMessage } from "../../utils/format.ts";
import { parseCommandArguments } from "../command-arguments.ts";
import { formatTokenRow } from "../preview-format.ts";
import { groupByLabel } from "./preview.ts";
import { Pruner } from "./pruner.ts";
import { getRestoredTokens, type PruneTarget } from "./targets.ts";

/** Lets `/context-restore` undo the latest compaction. */
export interface CompactionUndoApi {
  getUndoableCompaction(ctx: ExtensionContext): Promise<{ restoredTokens: number } | undefined>;
  /** Resolves to a message that describes the result. Throws if the restored context would not fit. */
  undoCompaction(ctx: ExtensionContext): Promise<string>;
}

type Selection = PruneTarget[] | "compaction" | "all";

interface Choice {
  tokens: number;
  title: string;
  selection: Selection;
}

/** pi's selector does not scroll, so it receives one page at a time. */
const PAGE_SIZE = 8;
const NEXT_PAGE_OPTION = "More…";

async function selectChoice(ctx: ExtensionContext, title: string, choices: Choice[]): Promise<Selection | undefined> {
  const allOption = `All ${formatTokenRow(
    sumBy(choices, ({ tokens }) => tokens),
    `everything listed (${formatPlural(choices.length, "row")})`,
  )}`;
  for (let startIndex = 0; ; startIndex = startIndex + PAGE_SIZE < choices.length ? startIndex + PAGE_SIZE : 0) {
    const selectionsByOption = new Map<string, Selection>(
      choices
        .slice(startIndex, startIndex + PAGE_SIZE)
        .map(({ tokens, title, selection }, index) => [
          `${startIndex + index + 1}.`.padEnd(4) + formatTokenRow(tokens, title),
          selection,
        ]),
    );
    if (choices.length > 1) selectionsByOption.set(allOption, "all");
    const options = [...selectionsByOption.keys(), ...(choices.length > PAGE_SIZE ? [NEXT_PAGE_OPTION] : [])];
    const option = await ctx.ui.select(title, options);
    if (option !== NEXT_PAGE_OPTION) return selectionsByOption.get(option ?? "");
  }
}

/** Resolves to false if the result would exceed the token limit and the user declines. */
async function confirmRestore(
  { tracker, notifier }: Services,
  ctx: ExtensionContext,
  { deltaTokens, isConfirmed }: { deltaTokens: number; isConfirmed: boolean },
): Promise<boolean> {
  const usage = tracker.getUsage(ctx);
  const [tokensAfter, tokenLimit] = [usage.tokens + deltaTokens, getTokenLimit(usage)];
  if (tokensAfter <= tokenLimit) return true;
  const consequence = usage.compactAbove === undefined ? "the provider may reject the next request" : "pi will compact";
  const warning = `The restored context would not fit: ~${formatTokens(tokensAfter)} tokens exceed the limit of ${formatTokens(tokenLimit)}, so ${consequence}.`;
  if (ctx.hasUI && !isConfirmed) return ctx.ui.confirm("Restore anyway?", warning);
  notifier.notify(ctx, warning, "warning");
  return true;
}

export async function handleRestoreCommand(
  services: Services,
  compaction: CompactionUndoApi | undefined,
  ctx: ExtensionContext,
  args: string,
): Promise<void> {
  const notify = (message: string): void => services.notifier.notify(ctx, message);
  const { flags, text } = parseCommandArguments(args, ["--all", "--yes"]);
  const query = text.toLowerCase();
  const undoable = query === "" || query === "compaction" ? await compaction?.getUndoableCompaction(ctx) : undefined;
  const undoCompaction = async (): Promise<string> =>
    (undoable && compaction?.undoCompaction(ctx)) ?? "This branch has no compaction that can be undone.";
  if (query === "compaction") return notify(await undoCompaction());

  const findMatches = (pruner: Pruner): PruneTarget[] =>
    pruner.getPrunedTargets().filter(({ part }) => part.label.toLowerCase().includes(query));
  let pruner = await Pruner.create(services, ctx);
  const matches = findMatches(pruner);
  if (matches.length === 0 && !undoable)
    return notify(text ? `No pruned item has "${text}" in its name.` : "Nothing is pruned.");

  let selection: Selection | undefined = "all";
  if (!flags.has("--all")) {
    if (!ctx.hasUI) throw new Error("this mode has no dialogs; expected --all or compaction");
    const choices = groupByLabel(matches, ({ part }) => getRestoredTokens(part)).map(
      ({ title, members }): Choice => ({
        tokens: pruner.estimateRestore(members).deltaTokens,
        title,
        selection: members,
      }),
    );
    if (undoable)
      choices.unshift({
        tokens: undoable.restoredTokens,
        title: "undo the latest compaction",
        selection: "compaction",
      });
    const { responseCount, tokens } = pruner.estimateImpact(pruner.estimateRestore(matches)).thinkingLoss;
    const warning = `\nThe model loses its thinking after the restored item: up to ${formatPlural(responseCount, "response")} (~${formatTokens(tokens)} tokens).`;
    selection = await selectChoice(ctx, `Restore what?${responseCount > 0 ? warning : ""}`, choices);
  }
  if (selection === undefined) return;
  if (selection === "compaction") return notify(await undoCompaction());

  // pi's interface replaces one info notification with the next, so both results share one.
  const results: string[] = [];
  if (selection === "all" && undoable)
    results.push(await undoCompaction().catch((error) => `The compaction was not undone: ${getErrorMessage(error)}`));
  // An undone compaction can bring back further pruned items.
  pruner = await Pruner.create(services, ctx);
  const targets = selection === "all" ? findMatches(pruner) : selection;
  if (targets.length > 0) {
    const { deltaTokens } = pruner.estimateRestore(targets);
    const isAccepted = await confirmRestore(services, ctx, { deltaTokens, isConfirmed: flags.has("--yes") });
    results.push(
      isAccepted ? await pruner.restoreParts(targets.map(({ part }) => part)) : "No pruned item was restored.",
    );
  }
  notify(results.join("\n"));
}
