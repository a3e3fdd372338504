import { type ContextItem, getItemPart } from "../../accounting/items.ts";
import type { MessagePart } from "../../accounting/parts.ts";
import { createConfirmationScreen } from "../../ui/confirmation.ts";
import { createBlock, EMPTY_BLOCK } from "../../ui/document.ts";
import { type ListContent, ListView } from "../../ui/list.ts";
import { createDetailScreen } from "../../ui/pager.ts";
import type { Screen } from "../../ui/view.ts";
import type { PruneAction } from "../dependencies.ts";
import { formatGroupName, type Grouping, getNextGrouping, groupItems, type ItemGroup } from "../groups.ts";
import type { InspectorSnapshot } from "../snapshot.ts";
import { formatRemovalHints, formatToolNames, planToolSwitch, previewToolSwitch } from "../switch-preview.ts";
import type { ToolSwitch } from "../tool-switching.ts";
import type { TabContext, TabDefinition } from "./tab.ts";
import { buildGroupContent, buildGroupList, getTopItems } from "./top-rows.ts";

export interface TopCommands {
  /** Resolves to the lines that the user must confirm first, if any. */
  previewPruneAction(action: PruneAction, parts: MessagePart[]): Promise<string[] | undefined>;
  /** Resolves to a message that describes the result. */
  applyPruneAction(action: PruneAction, parts: MessagePart[]): Promise<string>;
  switchTools(toolSwitch: ToolSwitch): Promise<void>;
}

const ACTION_VERBS: Readonly<Record<PruneAction, string>> = {
  pruneParts: "Prune",
  restoreParts: "Restore",
  togglePin: "Pin and restore",
};

/** The group that a nested list displays. */
interface ParentGroup {
  name: string;
  getItems(snapshot: InspectorSnapshot): ContextItem[];
}

/** A list of groups: all of the window or, below Enter, the items of one group. */
class GroupListScreen implements Screen {
  private readonly context: TabContext;
  private readonly commands: TopCommands;
  private readonly parent: ParentGroup | undefined;
  private readonly list: ListView<ItemGroup>;
  private grouping: Grouping;
  private readonly contentCache = new Map<Grouping, ListContent<ItemGroup>>();
  /** The snapshot that `list` was built from. */
  private snapshot: InspectorSnapshot;

  constructor(context: TabContext, commands: TopCommands, grouping: Grouping, parent?: ParentGroup) {
    this.context = context;
    this.commands = commands;
    this.parent = parent;
    this.grouping = grouping;
    this.snapshot = context.snapshot;
    this.list = new ListView(this.getContent(), context.theme);
  }

  get view(): ListView<ItemGroup> {
    if (this.snapshot !== this.context.snapshot) {
      this.snapshot = this.context.snapshot;
      this.contentCache.clear();
      this.list.setContent(this.getContent());
    }
    return this.list;
  }

  get hints(): string {
    return `Enter open · ${this.parent ? "q back" : "b group"} · d prune · t tools off/on · ? keys`;
  }

  private readonly rowActions = {
    remove: this.createRowHandler((group) => this.applyPruneAction("pruneParts", group)),
    restore: this.createRowHandler((group) => this.applyPruneAction("restoreParts", group)),
    pin: this.createRowHandler((group) => this.applyPruneAction("togglePin", group)),
    switchTools: this.createRowHandler((group) => this.context.pushScreen(this.createSwitchScreen(group))),
  };

  readonly actions = {
    ...this.rowActions,
    open: this.createRowHandler((group) => this.context.pushScreen(this.createNestedScreen(group))),
    regroup: () => this.selectNextGrouping(),
  };

  private createRowHandler(handleGroup: (group: ItemGroup) => unknown): () => unknown {
    return () => {
      const group = this.view.getSelectedRow();
      return group && handleGroup(group);
    };
  }

  private getItems(snapshot: InspectorSnapshot): ContextItem[] {
    return this.parent ? this.parent.getItems(snapshot) : getTopItems(snapshot);
  }

  /** Also prepares the first page of the next grouping, which takes longer than a frame in a long session. */
  private getContent(): ListContent<ItemGroup> {
    const { context, contentCache, parent } = this;
    const buildContent = (grouping: Grouping): ListContent<ItemGroup> =>
      buildGroupList(this.snapshot, this.getItems(this.snapshot), grouping, parent?.name);
    if (!parent)
      context.runWhenIdle(() => {
        const { rows, formatRow } = contentCache.getOrInsertComputed(getNextGrouping(this.grouping), buildContent);
        for (const row of rows.slice(0, context.height)) formatRow(row);
      });
    return contentCache.getOrInsertComputed(this.grouping, buildContent);
  }

  private selectNextGrouping(): void {
    this.grouping = getNextGrouping(this.grouping);
    this.view.setContent(this.getContent());
    this.view.scroll(Number.NEGATIVE_INFINITY);
  }

  private createNestedScreen(group: ItemGroup): Screen {
    const { context, commands, grouping, snapshot } = this;
    if (grouping === "item" || group.count <= 1) return this.createContentScreen(group);
    const getItems = (current: InspectorSnapshot): ContextItem[] =>
      current === snapshot
        ? group.items
        : (groupItems(this.getItems(current), grouping, current.cwd).find(({ key }) => key === group.key)?.items ?? []);
    const name = grouping === "source" || grouping === "tool" ? group.name : formatGroupName(group);
    const nestedGrouping = grouping === "source" ? "tool" : "item";
    return new GroupListScreen(context, commands, nestedGrouping, { name, getItems });
  }

  /** Its row actions return to the list, where their result is visible. */
  private createContentScreen(group: ItemGroup): Screen {
    const actions = Object.entries(this.rowActions).map(([action, handleKey]) => [
      action,
      () => {
        this.context.popScreen();
        return handleKey();
      },
    ]);
    return {
      ...createDetailScreen(buildGroupContent(group), this.context.theme),
      actions: Object.fromEntries(actions),
    };
  }

  private async applyPruneAction(action: PruneAction, group: ItemGroup): Promise<string | undefined> {
    const { context, commands } = this;
    const parts = group.items.flatMap((item) => getItemPart(item) ?? []);
    const applyAction = (): Promise<string> =>
      commands.applyPruneAction(action, parts).finally(() => context.refreshSnapshot());
    // The prompt and the tool definitions cannot be pruned, so d offers the switch or names the setting.
    if (parts.length === 0 && action === "pruneParts") context.pushScreen(this.createSwitchScreen(group));
    else {
      const effects = await commands.previewPruneAction(action, parts);
      if (!effects) return applyAction();
      const question = `${ACTION_VERBS[action]} ${formatGroupName(group)}?`;
      context.pushScreen(createConfirmationScreen(context, { question, effects }, applyAction));
    }
    return undefined;
  }

  private createSwitchScreen({ items, key }: ItemGroup): Screen {
    const { context, commands, snapshot } = this;
    const toolSwitch = planToolSwitch(snapshot, items);
    if (!toolSwitch) {
      const title = createBlock("This row has no tool to switch. To remove or shorten it:", "heading");
      return createDetailScreen([title, EMPTY_BLOCK, createBlock(formatRemovalHints(items).join("\n"))], context.theme);
    }
    return createConfirmationScreen(context, previewToolSwitch(snapshot, toolSwitch), async () => {
      await commands.switchTools(toolSwitch);
      await context.refreshSnapshot();
      // The row has a new rank. The cursor follows it, so that t can reverse the switch.
      this.view.selectRow((group) => group.key === key);
      return `Switched ${toolSwitch.enabled ? "on" : "off"} ${formatToolNames(toolSwitch.toolNames)}.`;
    });
  }
}

export const createTopTab = (commands: TopCommands): TabDefinition => ({
  name: "Top",
  isPrefetched: true,
  helpText: `Enter                        Open the group's items, or the item's content
b                            Change the grouping: action, source, file, …
d  r  p                      Prune; restore; pin or unpin
t                            Switch the row's tools off or on (asks first)`,
  createScreen: (context) => new GroupListScreen(context, commands, "action"),
});
