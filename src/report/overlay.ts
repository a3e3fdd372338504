import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import { createBlock, createPreformattedBlock } from "../ui/document.ts";
import { createDetailScreen, Pager } from "../ui/pager.ts";
import { showOverlay } from "../ui/show-overlay.ts";
import type { OverlayTab } from "../ui/tab.ts";
import { renderOverview } from "./overview.ts";
import type { Report } from "./report.ts";
import { renderText } from "./text.ts";

const createReportTab = (report: Report): OverlayTab<undefined> => ({
  name: report.title,
  isSizeDependent: true,
  createScreen(context) {
    const { theme } = context;
    const overview = new Pager(renderOverview(report, context, theme).map(createPreformattedBlock), theme);
    // The clipboard and the editor receive the rows that the overview hides too.
    overview.getPlainText = () => renderText(report);
    return {
      view: overview,
      hints: "Enter full report · Tab run/session · y copy · ? help · q close",
      actions: { open: () => context.pushScreen(createDetailScreen([createBlock(renderText(report))], theme)) },
    };
  },
});

/** Displays one tab for each of `reports`. Resolves when the user closes the overlay. */
export const showReportOverlay = (
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  reports: readonly Report[],
  initialTabName: string,
): Promise<void> =>
  showOverlay(pi, ctx, {
    snapshot: undefined,
    takeSnapshot: async () => undefined,
    tabs: reports.map(createReportTab),
    initialTabName,
  });
