import type { BlockList } from "../../ui/document.ts";
import { Pager } from "../../ui/pager.ts";
import type { InspectorSnapshot } from "../snapshot.ts";
import { SAVED_TAB } from "./saved.ts";
import { buildSentTab } from "./sent.ts";
import { createStatsTab } from "./stats.ts";
import { type TabContext, type TabDefinition, TEXT_TAB_HINTS } from "./tab.ts";
import { buildTimelineTab } from "./timeline.ts";
import { buildToolsTab } from "./tools.ts";
import { createTopTab, type TopCommands } from "./top.ts";
import { buildFullTab, buildMessagesTab, buildSystemTab } from "./transcript.ts";

export interface TabCommands extends TopCommands {
  estimatePrunableTokens(): Promise<number>;
}

const createTextTab = (
  name: string,
  buildBlocks: (snapshot: InspectorSnapshot, context: TabContext) => BlockList,
): TabDefinition => ({
  name,
  isPrefetched: true,
  createScreen: (context) => ({
    view: new Pager(buildBlocks(context.snapshot, context), context.theme),
    hints: TEXT_TAB_HINTS,
  }),
});

export const createTabs = (commands: TabCommands): TabDefinition[] => [
  createStatsTab(commands.estimatePrunableTokens),
  createTextTab("System", buildSystemTab),
  createTextTab("Tools", buildToolsTab),
  createTextTab("Messages", buildMessagesTab),
  createTextTab("Full", buildFullTab),
  createTopTab(commands),
  { ...createTextTab("Timeline", buildTimelineTab), isSizeDependent: true },
  createTextTab("Sent", buildSentTab),
  SAVED_TAB,
];
