import { type ContextItem, getItemPart, isPrefixItem } from "../accounting/items.ts";
import { formatSource } from "../accounting/sources.ts";
import { formatPath, getCallCommand, getCallPath } from "../session/tool-calls.ts";

/** In the order in which `b` selects them. */
const GROUPINGS = ["action", "source", "file", "command", "tool", "item"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export const getNextGrouping = (grouping: Grouping): Grouping =>
  GROUPINGS[(GROUPINGS.indexOf(grouping) + 1) % GROUPINGS.length] as Grouping;

export interface ItemGroup {
  /** Identifies the group across snapshots of one branch. */
  key: unknown;
  /** Not sanitized. */
  name: string;
  items: ContextItem[];
  /** The number of items, where a call and its result count as one. */
  count: number;
  tokens: number;
  measured: boolean;
  /** The part of `tokens` that is in the system prompt or the tool definitions. */
  prefixTokens: number;
  resultTokens: number;
  callCount: number;
}

/** A program and its subcommand: `git log` in `git log --oneline`. */
const COMMAND_NAME_PATTERN =
  /^(?:\w+=\S* )*((?:npm|pnpm|yarn|bun) run [\w:.-]+|(?:git|npm|npx|pnpm|yarn|bun|cargo|go|docker|kubectl|gh|uv|make) [a-z][\w:-]*|\S+)/;

/** Merges the many small items of a skill list or a tool provider, which would otherwise hide their total. */
function getActionName({ kind, label, source }: ContextItem): string {
  if (kind === "skillList") return "skill list";
  return kind === "toolSchema" && source.kind !== "pi" ? `${formatSource(source)}: tool schemas` : label;
}

function getGroupName(item: ContextItem, grouping: Grouping, cwd: string): string {
  const { label, category, toolName, source } = item;
  if (grouping === "source") return formatSource(source);
  if (grouping === "item" || category === "skills") return label;
  if (grouping === "tool") return toolName ?? label;
  const call = getItemPart(item)?.call;
  const path = grouping === "file" && !call?.arguments?.pattern ? getCallPath(call) : undefined;
  if (path !== undefined) return formatPath(path, cwd);
  if (grouping !== "command" || !call || getCallCommand(call) === undefined) return getActionName(item);
  // The label has the command without a leading `cd`.
  return `${call.name} ${COMMAND_NAME_PATTERN.exec(label.slice(call.name.length + 1))?.[1] ?? ""}`;
}

const createGroup = (key: unknown, name: string): ItemGroup => ({
  key,
  name,
  items: [],
  count: 0,
  tokens: 0,
  measured: true,
  prefixTokens: 0,
  resultTokens: 0,
  callCount: 0,
});

/** Sorted by tokens, descending. A call and its result are always in the same group. */
export function groupItems(items: readonly ContextItem[], grouping: Grouping, cwd: string): ItemGroup[] {
  const groups = new Map<unknown, ItemGroup>();
  for (const item of items) {
    const part = getItemPart(item);
    const name = getGroupName(item, grouping, cwd);
    const key = grouping === "item" ? (part?.call ?? part ?? name) : name;
    const group = groups.get(key) ?? groups.getOrInsert(key, createGroup(key, name));
    group.items.push(item);
    group.tokens += item.tokens;
    group.measured &&= item.measured;
    if (isPrefixItem(item)) group.prefixTokens += item.tokens;
    if (item.kind === "toolCall") group.callCount++;
    if (item.kind === "toolResult") group.resultTokens += item.tokens;
    if (item.kind !== "toolResult" || !part?.call) group.count++;
  }
  if (grouping !== "source" && grouping !== "tool")
    for (const group of groups.values()) {
      const [item] = group.items;
      if (item && group.count === 1 && isPrefixItem(item)) group.name = item.label;
    }
  return [...groups.values()].sort((a, b) => b.tokens - a.tokens);
}

/** Such as `read src/cart.ts ×4`. */
export const formatGroupName = ({ name, count }: Pick<ItemGroup, "name" | "count">): string =>
  count > 1 ? `${name} ×${count}` : name;

/** Shortens a tool name or a label: `mcp__docs__search` becomes `search`. */
export const removeMcpPrefix = (label: string): string => label.replace(/^mcp__\S+?__/, "");
