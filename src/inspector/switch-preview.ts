import { sumTokens } from "../accounting/allocation.ts";
import { type ContextItem, isPrefixItem } from "../accounting/items.ts";
import { estimateRebuildCost, getPromptRates, isCacheCold } from "../accounting/prompt-cache.ts";
import { formatSource, type ItemSource } from "../accounting/sources.ts";
import { estimateThinkingLoss, formatThinkingLoss } from "../accounting/thinking.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import type { Confirmation } from "../ui/confirmation.ts";
import { formatDollars, formatPlural, formatTokens } from "../utils/format.ts";
import { removeMcpPrefix } from "./groups.ts";
import type { InspectorSnapshot } from "./snapshot.ts";
import type { ToolSwitch } from "./tool-switching.ts";

/**
 * The switch for the tools that `items` define or call: off for those that are on or, if all are off, on. Undefined if
 * there is no such tool.
 */
export function planToolSwitch(
  { activeToolNames, disabledToolNames }: InspectorSnapshot,
  items: readonly ContextItem[],
): ToolSwitch | undefined {
  // A skill's items are `read` calls, but switching `read` off is not what its row offers.
  const names = new Set(items.flatMap(({ category, toolName }) => (category !== "skills" && toolName) || []));
  const activeNames = names.intersection(activeToolNames);
  const toolNames = [...(activeNames.size > 0 ? activeNames : names.intersection(disabledToolNames))];
  return toolNames.length > 0 ? { toolNames, enabled: activeNames.size === 0 } : undefined;
}

export const formatToolNames = (toolNames: readonly string[]): string =>
  toolNames.length === 1 ? `the tool ${toolNames[0]}` : formatPlural(toolNames.length, "tool");

const getUniqueSources = (items: readonly ContextItem[]): ItemSource[] => [
  ...new Map(items.map(({ source }) => [formatSource(source), source])).values(),
];

/** How to remove `source` from all sessions. */
function formatRemovalHint({ kind, controlledBy }: ItemSource): string {
  if (kind === "conversation") return "d prunes a single item, and /context-compact shortens the whole history.";
  if (kind === "pi") return "a SYSTEM.md file replaces pi's prompt, and --tools selects its tools.";
  if (kind === "unknown") return "the session does not record what added these tokens.";
  if (!controlledBy) return "run `pi config` to disable extensions and skills.";
  if (kind === "file") return `shorten or remove ${controlledBy}`;
  if (kind === "skill") return `set "disable-model-invocation: true" in ${controlledBy}`;
  if (kind === "mcpServer") return `disable it in /mcp${controlledBy === "/mcp" ? "." : `, or edit ${controlledBy}`}`;
  return `run \`pi config\` to disable it, or change ${controlledBy}`;
}

/** One line for each source of `items`. */
export const formatRemovalHints = (items: readonly ContextItem[]): string[] =>
  getUniqueSources(items).map((source) => `${formatSource(source)}: ${formatRemovalHint(source)}`);

function formatCacheCost({ branch, model, usage }: InspectorSnapshot, deltaTokens: number): string {
  if (isCacheCold(branch.entries, model)) return "The prompt cache is cold, so the switch causes no extra cache miss.";
  const promptTokens = usage.tokens + deltaTokens;
  const cost = estimateRebuildCost(model, promptTokens);
  const missText = `The next request can miss the prompt cache for ~${formatTokens(promptTokens)} tokens`;
  if (cost === 0) return `${missText}.`;
  const savingPerRequest = (-deltaTokens * getPromptRates(model, promptTokens).cacheRead) / 1e6;
  const paybackText =
    savingPerRequest > 0
      ? ` The saving repays that in ~${formatPlural(Math.ceil(cost / savingPerRequest), "request")}.`
      : "";
  return `${missText}, which costs ~${formatDollars(cost)} once.${paybackText}`;
}

export function previewToolSwitch(snapshot: InspectorSnapshot, { toolNames, enabled }: ToolSwitch): Confirmation {
  const { branch, items, disabledToolItems } = snapshot;
  const definitions = (enabled ? disabledToolItems : items).filter(
    (item) => isPrefixItem(item) && toolNames.includes(item.toolName ?? ""),
  );
  const tokens = sumTokens(definitions);
  const sources = getUniqueSources(definitions);
  const sourceText = sources.length === 1 ? ` of ${sources.map(formatSource)}` : "";
  const effects = [
    `Every request becomes ~${formatTokens(tokens)} tokens ${enabled ? "larger" : "smaller"}.`,
    formatCacheCost(snapshot, enabled ? tokens : -tokens),
    formatThinkingLoss(estimateThinkingLoss(branch.entries, branch.getParts())) ?? "No earlier thinking is lost.",
  ];
  if (!enabled && toolNames.includes(RECALL_TOOL_NAME))
    effects.push(
      `Without ${RECALL_TOOL_NAME} the model cannot retrieve removed text, so compression, pruning and extractive compaction stop.`,
    );
  return {
    question: `Switch ${enabled ? "on" : "off"} ${formatToolNames(toolNames)}${sourceText}?`,
    effects,
    details: [
      "This applies to the current branch, also after a resume. t reverses it.",
      ...(enabled
        ? []
        : sources
            .filter(({ kind }) => kind !== "pi")
            .map((source) => `To remove ${formatSource(source)} from all sessions, ${formatRemovalHint(source)}`)),
      ...(toolNames.length > 1 ? [`\n${toolNames.map(removeMcpPrefix).join(", ")}`] : []),
    ],
  };
}
