import { type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import { computeForecast } from "../accounting/forecast.ts";
import { sumRecordedCost } from "../accounting/recorded-cost.ts";
import type { Services } from "../accounting/register.ts";
import { getRunMode } from "../host/environment.ts";
import { resolvePathArgument, writeOutputFile } from "../runtime/output-file.ts";
import { readAlertRecords } from "../session/alert-entry.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import { renderMarkdown } from "./markdown.ts";
import { buildReport, type ReportInput, type ReportScope } from "./report.ts";
import { renderText } from "./text.ts";

const loadOverlayModule = createLazyImport(() => import("./overlay.ts"));

const ALL_FLAG_PATTERN = /^--all(?:\s+|$)|\s+--all$/;
const MARKDOWN_PATH_PATTERN = /\.(?:md|markdown)$/i;

/** `path` is absolute. */
export function parseArguments(args: string, cwd: string): { scope: ReportScope; path?: string } {
  const scope = ALL_FLAG_PATTERN.test(args) ? "all" : "latest";
  const pathArgument = args.replace(ALL_FLAG_PATTERN, "");
  if (!pathArgument) return { scope };
  const path = resolvePathArgument(pathArgument, cwd);
  if (pathArgument.startsWith("-") || !MARKDOWN_PATH_PATTERN.test(path))
    throw new Error(`expected [--all] [FILE.md], but received ${JSON.stringify(args)}`);
  return { scope, path };
}

async function collectInput({ tracker, settings }: Services, ctx: ExtensionContext): Promise<ReportInput> {
  const branch = await tracker.syncBranch(ctx);
  const usage = tracker.getUsage(ctx);
  return {
    branch,
    usage,
    forecast: computeForecast(branch, usage, settings.current),
    alerts: readAlertRecords(branch.entries, getAgentDir()),
    sessionCostDollars: sumRecordedCost(ctx.sessionManager.getEntries()),
    isRunning: !ctx.isIdle(),
    nowMs: Date.now(),
  };
}

export async function handleReportCommand(services: Services, ctx: ExtensionContext, args: string): Promise<void> {
  const { pi, notifier } = services;
  const { scope, path } = parseArguments(args, ctx.cwd);
  const input = await collectInput(services, ctx);
  const report = await buildReport(input, scope);
  if (!report) return notifier.notify(ctx, "Nothing to report: this session has no run yet.");
  if (path) return writeOutputFile(notifier, ctx, path, () => renderMarkdown(report));
  if (getRunMode(ctx) !== "tui") return notifier.notify(ctx, renderText(report));
  const otherReport = (await buildReport(input, scope === "all" ? "latest" : "all")) ?? report;
  const { showReportOverlay } = await loadOverlayModule();
  await showReportOverlay(pi, ctx, scope === "all" ? [otherReport, report] : [report, otherReport], report.title);
}
