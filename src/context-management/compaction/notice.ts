import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../../accounting/register.ts";
import { getRunMode } from "../../host/environment.ts";
import { registerEntryLine } from "../../host/transcript.ts";
import {
  COMPACTION_DETAILS_VERSION,
  type CompactionDetails,
  type CompactionTrigger,
} from "../../session/compaction-entry.ts";
import { formatTokens } from "../../utils/format.ts";

/** Its data is the `CompactionDetails` of the compaction before it. The model never receives it. */
export const NOTICE_ENTRY_TYPE = "context-keeper:compaction";

const CAUSES: Readonly<Record<CompactionTrigger, string>> = {
  budget: "it passed compaction.budgetTokens",
  threshold: "it reached pi's limit",
  overflow: "it overflowed the window",
  command: "you ran /context-compact",
};

export function formatNotice({ method, trigger, tokensBefore, tokensAfter }: CompactionDetails): string {
  const change = `from ${formatTokens(tokensBefore)} to ~${formatTokens(tokensAfter)} tokens`;
  if (method === "undo") return `Undid the latest compaction: the context grew ${change}.`;
  const action =
    trigger === "command" ? "Undo: /context-restore" : "Turn off: /context-settings compaction.enabled false";
  return `Compacted the context ${change}, because ${CAUSES[trigger]}. Everything stays searchable. ${action}`;
}

/** Returns the function that shows a notice wherever pi does not render its entry. */
export function registerNotices({
  pi,
  notifier,
}: Services): (ctx: ExtensionContext, details: CompactionDetails) => void {
  const isRendered = registerEntryLine<CompactionDetails>(pi, NOTICE_ENTRY_TYPE, (details) =>
    details?.version === COMPACTION_DETAILS_VERSION && details.method === "extractive"
      ? formatNotice(details)
      : undefined,
  );
  return (ctx, details) => {
    if (getRunMode(ctx) !== "tui") notifier.notify(ctx, formatNotice(details));
    // Deferred, because pi clears the transcript after a compaction. It overwrites an "info" line with the next one.
    else if (!isRendered) setImmediate(() => notifier.notify(ctx, formatNotice(details), "warning"));
  };
}
