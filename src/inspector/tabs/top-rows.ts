import { sumBy } from "../../accounting/allocation.ts";
import { type ContextItem, getItemPart, getItemText, isPrefixItem } from "../../accounting/items.ts";
import { formatSource } from "../../accounting/sources.ts";
import { createBlock, EMPTY_BLOCK, type TextBlock } from "../../ui/document.ts";
import type { ListContent } from "../../ui/list.ts";
import { formatCount, formatPercent, formatTokens, sanitizeLine } from "../../utils/format.ts";
import { formatGroupName, type Grouping, groupItems, type ItemGroup, removeMcpPrefix } from "../groups.ts";
import type { InspectorSnapshot } from "../snapshot.ts";
import { formatTokenCount } from "../totals.ts";

interface Column {
  title: string;
  width: number;
  formatCell(group: ItemGroup, snapshot: InspectorSnapshot): string;
}

const formatSubtotal = (tokens: number, measured: boolean): string =>
  tokens > 0 ? `${measured ? "" : "~"}${formatTokens(tokens)}` : "-";

function formatTime({ items: [item] }: ItemGroup): string {
  const timestamp = item && getItemPart(item)?.message.timestamp;
  return timestamp ? new Date(timestamp).toTimeString().slice(0, 8) : "-";
}

const COMMON_COLUMNS: readonly Column[] = [
  { title: "tokens", width: 10, formatCell: ({ tokens, measured }) => formatTokenCount(tokens, measured) },
  { title: "share", width: 7, formatCell: ({ tokens }, { usage }) => formatPercent(tokens, usage.tokens, 1) },
];
const SOURCE_COLUMNS: readonly Column[] = [
  { title: "per request", width: 12, formatCell: ({ prefixTokens }) => formatSubtotal(prefixTokens, false) },
  {
    title: "results",
    width: 8,
    formatCell: ({ resultTokens, items }) =>
      formatSubtotal(
        resultTokens,
        items.every(({ kind, measured }) => kind !== "toolResult" || measured),
      ),
  },
  { title: "calls", width: 6, formatCell: ({ callCount }) => (callCount > 0 ? formatCount(callCount) : "-") },
];
const EXTRA_COLUMNS: Partial<Record<Grouping, readonly Column[]>> = {
  source: SOURCE_COLUMNS,
  tool: SOURCE_COLUMNS,
  item: [{ title: "time", width: 10, formatCell: formatTime }],
};

/** A call and its result count as one. */
const countItems = (items: readonly ContextItem[]): number =>
  new Set(items.map((item) => getItemPart(item)?.call ?? item)).size;

/** Such as `[pruned] ` or `[partly off] `. */
function formatStateTags({ items }: ItemGroup, { branch, disabledToolNames }: InspectorSnapshot): string {
  const formatTag = (state: string, candidates: ContextItem[], hasState: (item: ContextItem) => unknown): string => {
    const matchCount = countItems(candidates.filter(hasState));
    return matchCount === 0 ? "" : `[${matchCount < countItems(candidates) ? "partly " : ""}${state}] `;
  };
  const definitions = items.filter(({ kind }) => kind === "toolSchema");
  const conversation = items.filter((item) => !isPrefixItem(item));
  return [
    formatTag("off", definitions, ({ toolName = "" }) => disabledToolNames.has(toolName)),
    formatTag("pruned", conversation, (item) => getItemPart(item)?.pruned),
    formatTag("pinned", conversation, (item) => branch.pruneState.pins.has(getItemPart(item)?.key ?? "")),
    formatTag("removed by an extension", conversation, ({ altered }) => altered === "removed"),
    formatTag("changed by an extension", conversation, ({ altered }) => altered === "changed"),
  ].join("");
}

/** The snapshot's items, and an empty item for each tool that is off, from whose row it can be switched on. */
export function getTopItems({ items, disabledToolItems }: InspectorSnapshot): ContextItem[] {
  return [...items, ...disabledToolItems.map((item) => ({ ...item, tokens: 0 }))];
}

function formatTopTitle({ items, usage }: InspectorSnapshot, grouping: Grouping): string {
  const measuredTokens = sumBy(items, ({ measured, tokens }) => (measured ? tokens : 0));
  return `Grouped by ${grouping} · ${formatPercent(measuredTokens, usage.tokens)} measured; ~ marks an estimate`;
}

export function buildGroupList(
  snapshot: InspectorSnapshot,
  items: readonly ContextItem[],
  grouping: Grouping,
  parentName?: string,
): ListContent<ItemGroup> {
  const columns = [...COMMON_COLUMNS, ...(EXTRA_COLUMNS[grouping] ?? [])];
  const joinCells = (getCell: (column: Column) => string): string =>
    columns.map((column) => getCell(column).padStart(column.width)).join("");
  const hasCallColumn = EXTRA_COLUMNS[grouping] === SOURCE_COLUMNS;
  // The cache keeps scrolling independent of the size of the visible groups.
  const rowTexts = new Map<ItemGroup, string>();
  const formatRow = (group: ItemGroup): string => {
    const fullName = sanitizeLine(hasCallColumn ? group.name : formatGroupName(group));
    // The title already names the server.
    const name = parentName === undefined ? fullName : removeMcpPrefix(fullName);
    return `${joinCells((column) => column.formatCell(group, snapshot))}  ${formatStateTags(group, snapshot)}${name}`;
  };
  return {
    header: [
      parentName === undefined ? formatTopTitle(snapshot, grouping) : sanitizeLine(`In ${parentName}`),
      `  ${joinCells((column) => column.title)}  ${grouping}`,
    ],
    rows: groupItems(items, grouping, snapshot.cwd),
    formatRow: (group) => rowTexts.getOrInsertComputed(group, formatRow),
    getFilterText: ({ name }) => name,
  };
}

const KIND_SUFFIXES: Partial<Record<ContextItem["kind"], string>> = { toolCall: " (call)", toolResult: " (result)" };

export const buildGroupContent = ({ items }: ItemGroup): TextBlock[] =>
  items.flatMap((item) => {
    const { label, kind, tokens, measured, source } = item;
    const stub = getItemPart(item)?.pruned?.stub;
    const title = `${label}${KIND_SUFFIXES[kind] ?? ""} · ${formatTokenCount(tokens, measured)} tokens`;
    return [
      createBlock(`${title} · from ${formatSource(source)}`, "heading"),
      ...(stub ? [createBlock(`The model receives only ${stub}`, "warning")] : []),
      { getText: () => getItemText(item) },
      EMPTY_BLOCK,
    ];
  });
