import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../../accounting/register.ts";
import { formatTokens } from "../../utils/format.ts";
import { parseCommandArguments } from "../command-arguments.ts";
import { formatPreview } from "./preview.ts";
import { Pruner } from "./pruner.ts";

export async function handlePruneCommand(services: Services, ctx: ExtensionContext, args: string): Promise<void> {
  const notify = (message: string): void => services.notifier.notify(ctx, message);
  const { flags, text } = parseCommandArguments(args, ["--yes"]);
  if (text)
    throw new Error(
      `unexpected argument "${text}"; expected only --yes. To prune one item, use the Top tab of /context`,
    );
  const pruner = await Pruner.create(services, ctx);
  const disabledReason = pruner.getDisabledReason();
  if (disabledReason) throw new Error(disabledReason);
  const candidates = await pruner.findCandidates();
  if (candidates.length === 0)
    return notify(
      `Nothing to prune: no unprotected tool output is older than the latest ${formatTokens(pruner.getKeepRecentTokens())} tokens. To prune a recent item, use the Top tab of /context.`,
    );

  const impact = pruner.estimateImpact(pruner.estimatePrune(candidates));
  const preview = formatPreview(candidates, impact, services.tracker.getUsage(ctx).tokens);
  if (!flags.has("--yes")) {
    if (!ctx.hasUI)
      return notify(`${preview}\nNothing was pruned. Run /context-prune --yes to prune without a dialog.`);
    if (!(await ctx.ui.confirm("Prune the context?", preview))) return notify("Nothing was pruned.");
  }
  // The branch can change while the dialog is open.
  const result = await (await Pruner.create(services, ctx)).pruneParts(candidates.map(({ part }) => part));
  notify(`${flags.has("--yes") ? `${preview}\n` : ""}${result} /context-restore undoes it.`);
}
