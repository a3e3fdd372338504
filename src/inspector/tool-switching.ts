import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import {
  getDisabledToolNames,
  isToolSwitchEntry,
  TOOL_SWITCH_ENTRY_TYPE,
  type ToolSwitchEntryData,
} from "../session/tool-switches.ts";

export type ToolSwitch = Omit<ToolSwitchEntryData, "version">;

export interface ToolSwitcher {
  /** Appends the switch to the session and applies it. Throws during a run. */
  switchTools(ctx: ExtensionContext, toolSwitch: ToolSwitch): Promise<void>;
  /** pi activates a tool whenever it is registered, for example each time that an MCP server connects. */
  deactivateDisabledTools(): void;
}

/** Keeps pi's active tools consistent with the switch entries on the current branch. */
export function registerToolSwitching({ pi, hooks, changes }: Services): ToolSwitcher {
  let disabledNames = new Set<string>();

  function updateActiveTools(enabledNames: readonly string[] = []): void {
    if (disabledNames.size + enabledNames.length === 0) return;
    const activeNames = pi.getActiveTools();
    const nextNames = new Set([...activeNames, ...enabledNames]).difference(disabledNames);
    if (nextNames.symmetricDifference(new Set(activeNames)).size > 0) pi.setActiveTools([...nextNames]);
  }

  function applyBranchSwitches(ctx: ExtensionContext): void {
    const entries = ctx.sessionManager.getBranch();
    // pi 1.x restores the tools of the last request, which does not reflect later switches.
    const responseIndex = entries.findLastIndex(
      (entry) => entry.type === "message" && entry.message.role === "assistant",
    );
    const unsentSwitches = entries.slice(responseIndex + 1).filter(isToolSwitchEntry);
    const switchedNames = [...disabledNames, ...unsentSwitches.flatMap(({ data }) => data.toolNames)];
    disabledNames = getDisabledToolNames(entries);
    updateActiveTools(switchedNames);
  }

  for (const type of ["session_start", "session_tree"] as const)
    hooks.on(type, (_event, ctx) => applyBranchSwitches(ctx));

  hooks.on("before_agent_start", () => updateActiveTools());

  // pi 1.x waits for MCP servers after `before_agent_start`, and declares each newly active tool in a system message.
  hooks.on("message_end", ({ message }) => {
    const { toolsAdded } = message as { toolsAdded?: { name: string }[] };
    if (!toolsAdded?.some(({ name }) => disabledNames.has(name))) return undefined;
    updateActiveTools();
    return { message: { ...message, toolsAdded: toolsAdded.filter(({ name }) => !disabledNames.has(name)) } };
  });

  // Codemode scripts can call inactive tools.
  hooks.on("tool_call", ({ toolName }) =>
    disabledNames.has(toolName)
      ? { block: true, reason: `The user has switched off the tool ${toolName}.` }
      : undefined,
  );

  return {
    async switchTools(ctx, toolSwitch) {
      // pi 0.73 applies the change only to the next run, so the entry would misstate when the prompt changed.
      if (!ctx.isIdle()) throw new Error("Not switched: wait until the current run has ended.");
      pi.appendEntry<ToolSwitchEntryData>(TOOL_SWITCH_ENTRY_TYPE, { version: 1, ...toolSwitch });
      applyBranchSwitches(ctx);
      await changes.emit(ctx);
    },
    deactivateDisabledTools: () => updateActiveTools(),
  };
}
