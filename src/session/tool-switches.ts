import type { CustomEntry } from "@mariozechner/pi-coding-agent";
import type { HostEntry } from "../host/types.ts";

export const TOOL_SWITCH_ENTRY_TYPE = "context-keeper:tools";

/** The data of an entry that records the user switching tools off or on. */
export interface ToolSwitchEntryData {
  version: 1;
  toolNames: string[];
  enabled: boolean;
}

export function isToolSwitchEntry(entry: HostEntry): entry is CustomEntry & { data: ToolSwitchEntryData } {
  if (entry.type !== "custom" || entry.customType !== TOOL_SWITCH_ENTRY_TYPE) return false;
  const data = entry.data as Partial<ToolSwitchEntryData> | undefined;
  return data?.version === 1 && Array.isArray(data.toolNames);
}

/** The tools that the user has switched off, as of the last of a branch's `entries`. */
export function getDisabledToolNames(entries: readonly HostEntry[]): Set<string> {
  const disabledNames = new Set<string>();
  for (const { data } of entries.filter(isToolSwitchEntry))
    for (const name of data.toolNames)
      if (data.enabled) disabledNames.delete(name);
      else disabledNames.add(name);
  return disabledNames;
}
