import { sumBy, sumTokens } from "../../accounting/allocation.ts";
import {
  type CompactionRecord,
  type CompressionRecord,
  computeSavings,
  getNetSavedTokens,
  type PruneRecord,
} from "../../accounting/savings.ts";
import { getHistoryItemText } from "../../session/history.ts";
import { RECALL_TOOL_NAME } from "../../session/original-output.ts";
import type { PruneEntryData } from "../../session/prune-state.ts";
import { formatCallLabel } from "../../session/tool-calls.ts";
import { createBlock, type TextBlock } from "../../ui/document.ts";
import { type ListContent, ListView } from "../../ui/list.ts";
import { DETAIL_HINTS, Pager } from "../../ui/pager.ts";
import { SplitView } from "../../ui/split-view.ts";
import type { View } from "../../ui/view.ts";
import { formatCount, formatPlural, formatTokens } from "../../utils/format.ts";
import type { TabContext, TabDefinition } from "./tab.ts";

interface SavedRow {
  savedTokens: number;
  label: string;
  createDetailView(): View;
}

const formatSavedTokens = (tokens: number): string => `${tokens > 0 ? "~" : ""}${formatCount(tokens)}`.padStart(10);

function createComparisonView({ theme }: TabContext, { original, result }: CompressionRecord): View {
  const getOriginalText = (): string => original?.getText() ?? "Unavailable: an extension has replaced this result.";
  return new SplitView(
    [createBlock("Original", "heading"), { getText: getOriginalText }],
    [createBlock("Sent", "heading"), { getText: () => getHistoryItemText(result) }],
    theme,
  );
}

/** A row for the command's total, followed by one for each run if there are several. */
function createCommandRows(context: TabContext, label: string, runs: readonly CompressionRecord[]): SavedRow[] {
  const runRows = runs.map((run, index) => ({
    savedTokens: getNetSavedTokens(run),
    label: `  run ${index + 1}${run.recalledTokens > 0 ? ", recalled" : ""}`,
    createDetailView: () => createComparisonView(context, run),
  }));
  const totalRow = {
    savedTokens: sumBy(runs, getNetSavedTokens),
    // Not "×N" as in Top, which counts the runs that are in the context, compressed or not.
    label: runs.length > 1 ? `${label} (${runs.length} compressed runs)` : label,
    createDetailView: () => createComparisonView(context, runs.at(-1) as CompressionRecord),
  };
  return runs.length > 1 ? [totalRow, ...runRows] : [totalRow];
}

function createEntryRow(
  { snapshot, theme }: TabContext,
  { entryIndex, savedTokens }: PruneRecord | CompactionRecord,
  label: string,
): SavedRow {
  const entry = snapshot.branch.entries[entryIndex];
  const buildBlocks = (): TextBlock[] => {
    if (entry?.type === "compaction") return [createBlock("Summary", "heading"), createBlock(entry.summary)];
    const stubs = Object.values((entry as { data: PruneEntryData }).data.prune ?? {});
    if (stubs.length === 0) return [createBlock("This restore put pruned content back into the context.")];
    return [createBlock("Sent in place of the pruned content", "heading"), ...stubs.map((stub) => createBlock(stub))];
  };
  const timeText = new Date(entry?.timestamp ?? 0).toTimeString().slice(0, 5);
  return { savedTokens, label: `${label} at ${timeText}`, createDetailView: () => new Pager(buildBlocks(), theme) };
}

function buildSavedList(context: TabContext): ListContent<SavedRow> {
  const { branch, items, cwd } = context.snapshot;
  const savings = computeSavings(branch);
  const { compressions, prunes, compactions } = savings;
  const runsByLabel = Map.groupBy(compressions, ({ result }) =>
    result.call ? formatCallLabel(result.call, cwd) : "bash",
  );
  const sections = [
    ...[...runsByLabel].map(([label, runs]) => createCommandRows(context, label, runs)),
    ...prunes.map((prune) => [createEntryRow(context, prune, prune.savedTokens < 0 ? "restore" : "prune")]),
    ...compactions.map((compaction) => [
      createEntryRow(
        context,
        compaction,
        `${compaction.method} compaction of ${formatTokens(compaction.tokensBefore)}`,
      ),
    ]),
  ];
  const definitionTokens = sumTokens(
    items.filter(({ kind, toolName }) => kind === "toolSchema" && toolName === RECALL_TOOL_NAME),
  );
  const pruneCount = prunes.filter(({ savedTokens }) => savedTokens > 0).length;
  const totals: [tokens: number, label: string][] = [
    [savings.compressionTokens, `Compression of ${formatPlural(compressions.length, "result")}`],
    [savings.pruningTokens, `Pruning, ${formatPlural(pruneCount, "time")}, net of restores`],
    [savings.compactionTokens, `Compaction, ${formatPlural(compactions.length, "time")}`],
    [-savings.recallTokens - definitionTokens, `${RECALL_TOOL_NAME}: its schema, calls and results`],
    [savings.netTokens - definitionTokens, "Net tokens saved, each counted once"],
  ];
  return {
    header: [...totals.map(([tokens, label]) => `  ${formatSavedTokens(tokens)}  ${label}`), ""],
    rows: sections.sort(([a], [b]) => (b?.savedTokens ?? 0) - (a?.savedTokens ?? 0)).flat(),
    formatRow: ({ savedTokens, label }) => `${formatSavedTokens(savedTokens)}  ${label}`,
    getFilterText: ({ label }) => label,
  };
}

export const SAVED_TAB: TabDefinition = {
  name: "Saved",
  isPrefetched: true,
  helpText: "Enter                        Show what the model received instead",
  createScreen(context) {
    const view = new ListView(buildSavedList(context), context.theme);
    const openRow = (): void => {
      const row = view.getSelectedRow();
      if (row) context.pushScreen({ view: row.createDetailView(), hints: DETAIL_HINTS });
    };
    return { view, hints: "Enter open · / filter · ? keys · q close", actions: { open: openRow } };
  },
};
