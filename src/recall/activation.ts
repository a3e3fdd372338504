import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import * as hostExports from "@mariozechner/pi-coding-agent";
import type { HostEntry } from "../host/types.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import { getDisabledToolNames } from "../session/tool-switches.ts";

/** Members that only pi 1.x has. */
interface CurrentHostMembers {
  parseArgs?: (args: string[]) => { tools?: string[] };
  getSettings?: () => { defaultTools?: unknown };
  toolsAdded?: { name: string }[];
  toolsRemoved?: { name: string }[];
}

/** pi 1.x records each change of the tool set in a system message, and restores that set with the session. */
function isRemovedInTranscript(entries: readonly HostEntry[]): boolean {
  const includesRecall = (tools: { name: string }[] = []): boolean =>
    tools.some(({ name }) => name === RECALL_TOOL_NAME);
  const lastChange = entries
    .flatMap((entry) => (entry.type === "message" ? [entry.message as CurrentHostMembers] : []))
    .findLast(({ toolsAdded, toolsRemoved }) => includesRecall(toolsAdded) || includesRecall(toolsRemoved));
  return lastChange !== undefined && !includesRecall(lastChange.toolsAdded);
}

/** Whether the last `+name` or `-name` entry for the tool in `defaultTools` and `--tools` removes it. */
function isRemovedByModifier(pi: ExtensionAPI): boolean {
  const { defaultTools } = (pi as CurrentHostMembers).getSettings?.() ?? {};
  const { tools } = (hostExports as CurrentHostMembers).parseArgs?.(process.argv.slice(2)) ?? {};
  const modifiers = [defaultTools, tools].flat();
  return modifiers.lastIndexOf(`-${RECALL_TOOL_NAME}`) > modifiers.lastIndexOf(`+${RECALL_TOOL_NAME}`);
}

/**
 * After one prompt without this extension, pi 1.x restores the session without `context_recall`. This activates it
 * again, unless the user turned it off. pi does not register a tool that `--tools` or `--exclude-tools` excludes.
 */
export function reactivateTool(pi: ExtensionAPI, entries: readonly HostEntry[]): void {
  const isRegistered = pi.getAllTools().some(({ name }) => name === RECALL_TOOL_NAME);
  const isDisabledByUser = getDisabledToolNames(entries).has(RECALL_TOOL_NAME) || isRemovedByModifier(pi);
  if (isRegistered && !isDisabledByUser && isRemovedInTranscript(entries))
    pi.setActiveTools([...pi.getActiveTools(), RECALL_TOOL_NAME]);
}
