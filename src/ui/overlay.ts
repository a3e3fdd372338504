import { setTimeout as sleep } from "node:timers/promises";
import type { Theme } from "@mariozechner/pi-coding-agent";
import { type Component, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { getErrorMessage, sanitizeLine } from "../utils/format.ts";
import { createBlock, EMPTY_BLOCK } from "./document.ts";
import { FRAME_INSETS, type FrameContent, renderFrame } from "./frame.ts";
import { COMMON_KEYS_HELP, decodeKeyText, type KeyAction, resolveKeyAction } from "./keybindings.ts";
import { createDetailScreen } from "./pager.ts";
import { QueryInput } from "./query-input.ts";
import type { OverlayContext, OverlayTab } from "./tab.ts";
import type { KeyHandler, Screen, View } from "./view.ts";

/** The overlay's only access to pi. `copyText` and `editText` resolve to a notification for the footer. */
export interface OverlayHost {
  getTerminalRows(): number;
  requestRender(): void;
  close(): void;
  copyText(text: string): Promise<string>;
  editText(text: string): Promise<string>;
}

export interface OverlayContent<Snapshot> {
  /** The data that the tabs display. */
  snapshot: Snapshot;
  takeSnapshot(): Promise<Snapshot>;
  tabs: readonly OverlayTab<Snapshot>[];
  initialTabName?: string;
}

/** The digit key of each tab. */
const TAB_KEYS = [..."1234567890"];
/** A terminal with more rows than this has a margin above and below the overlay. */
const MAX_FULL_HEIGHT_ROWS = 26;
const MARGIN_ROWS = 4;
const IDLE_TASK_INTERVAL_MS = 15;

/** Holds the active tab and each tab's stack of screens, and dispatches keys. */
export class TabbedOverlay<Snapshot> implements Component, OverlayContext<Snapshot> {
  snapshot: Snapshot;
  readonly theme: Theme;
  width = 76;
  height = 20;
  private readonly host: OverlayHost;
  private readonly tabs: readonly OverlayTab<Snapshot>[];
  private readonly takeSnapshot: () => Promise<Snapshot>;
  private readonly closeController = new AbortController();
  readonly signal = this.closeController.signal;
  private activeIndex: number;
  private readonly screenStacks = new Map<OverlayTab<Snapshot>, Screen[]>();
  private queryInput: QueryInput | undefined;
  private notification = "";
  private idleTasks: Promise<unknown> = Promise.resolve();
  private hasRendered = false;

  constructor(
    { snapshot, takeSnapshot, tabs, initialTabName }: OverlayContent<Snapshot>,
    theme: Theme,
    host: OverlayHost,
  ) {
    this.snapshot = snapshot;
    this.theme = theme;
    this.host = host;
    this.takeSnapshot = takeSnapshot;
    this.tabs = tabs;
    this.activeIndex = Math.max(
      0,
      tabs.findIndex(({ name }) => name === initialTabName),
    );
  }

  render(width: number): string[] {
    const rows = this.host.getTerminalRows();
    const height = Math.max(FRAME_INSETS.rows + 1, rows > MAX_FULL_HEIGHT_ROWS ? rows - MARGIN_ROWS : rows);
    const bodyWidth = Math.max(1, width - FRAME_INSETS.columns);
    const bodyHeight = height - FRAME_INSETS.rows;
    if (bodyWidth !== this.width || bodyHeight !== this.height) this.invalidate();
    this.width = bodyWidth;
    this.height = bodyHeight;
    if (!this.hasRendered) this.prefetchScreens();
    this.hasRendered = true;
    const tabNames = this.tabs.map(({ name }) => name);
    return renderFrame({ tabNames, activeIndex: this.activeIndex, ...this.renderScreen() }, width, height, this.theme);
  }

  invalidate(): void {
    for (const tab of this.tabs) if (tab.isSizeDependent) this.screenStacks.delete(tab);
  }

  dispose(): void {
    this.closeController.abort();
  }

  handleInput(data: string): void {
    this.notification = "";
    this.runGuarded(() => this.dispatchKey(data));
  }

  /** Only pi 1.x reports mouse events. */
  handleMouse({ wheelDelta }: { wheelDelta?: number }): { handled: boolean } | undefined {
    if (!wheelDelta) return undefined;
    this.runGuarded(() => this.getView().scroll(Math.sign(wheelDelta) * Math.ceil(Math.abs(wheelDelta))));
    return { handled: true };
  }

  pushScreen(screen: Screen): void {
    this.getScreenStack().push(screen);
  }

  popScreen(): void {
    this.getScreenStack().pop();
  }

  requestRender(): void {
    if (!this.signal.aborted) this.host.requestRender();
  }

  runWhenIdle(task: () => void): void {
    this.idleTasks = this.idleTasks
      .then(() => sleep(IDLE_TASK_INTERVAL_MS, undefined, { signal: this.signal, ref: false }))
      .then(task)
      .catch(() => {});
  }

  async refreshSnapshot(): Promise<void> {
    this.snapshot = await this.takeSnapshot();
    for (const [index, tab] of this.tabs.entries()) if (index !== this.activeIndex) this.screenStacks.delete(tab);
  }

  /** An exception in a key handler would terminate pi. */
  runGuarded(task: KeyHandler): void {
    const showResult = (result: unknown): void => {
      if (typeof result === "string") this.notification = sanitizeLine(result);
    };
    try {
      const result = task();
      // pi renders after each key, so only an asynchronous result needs another frame.
      if (!(result instanceof Promise)) showResult(result);
      else
        void result
          .catch(getErrorMessage)
          .then(showResult)
          .then(() => this.requestRender());
    } catch (error) {
      showResult(getErrorMessage(error));
    }
  }

  private readonly defaultActions: Partial<Record<KeyAction, KeyHandler>> = {
    nextTab: () => this.selectTab(this.activeIndex + 1),
    previousTab: () => this.selectTab(this.activeIndex + this.tabs.length - 1),
    down: () => this.getView().scroll(1),
    up: () => this.getView().scroll(-1),
    top: () => this.getView().scroll(Number.NEGATIVE_INFINITY),
    bottom: () => this.getView().scroll(Number.POSITIVE_INFINITY),
    pageDown: () => this.getView().scroll(this.height - 1),
    pageUp: () => this.getView().scroll(1 - this.height),
    halfPageDown: () => this.getView().scroll(this.height >> 1),
    halfPageUp: () => this.getView().scroll(-(this.height >> 1)),
    search: () => this.startQueryInput(),
    nextMatch: () => this.getView().stepMatch?.(1),
    previousMatch: () => this.getView().stepMatch?.(-1),
    copy: () => this.host.copyText(this.getView().getPlainText()),
    edit: () => this.host.editText(this.getView().getPlainText()),
    help: () => this.showHelp(),
    back: () => this.goBack(),
    cancel: () => (this.getView().query ? this.getView().setQuery("") : this.goBack()),
  };

  private dispatchKey(data: string): unknown {
    const action = resolveKeyAction(data);
    if (action === "close") return this.host.close();
    if (this.queryInput) return this.editQuery(this.queryInput, data);
    // Undefined if the tab failed to create its screen; the user must still be able to leave it.
    const screen = this.screenStacks.get(this.getActiveTab())?.at(-1);
    if (screen?.handleInput?.(data)) return undefined;
    if (action) return (screen?.actions?.[action] ?? this.defaultActions[action])?.();
    const tabIndex = TAB_KEYS.indexOf(decodeKeyText(data));
    return this.tabs[tabIndex] && this.selectTab(tabIndex);
  }

  private renderScreen(): Pick<FrameContent, "body" | "footer" | "position"> {
    try {
      const view = this.getView();
      const body = view.render(this.width, this.height);
      const position = view.formatPosition();
      if (!this.notification) return { body, footer: this.formatFooter(), position };
      // A notification that is wider than the footer starts in the last rows of the body.
      const lines = wrapTextWithAnsi(this.notification, Math.max(2, this.width - position.length - 4))
        .slice(0, this.height)
        .map((line) => this.theme.fg("warning", line));
      const footer = lines.pop() ?? "";
      const visibleRows = Array.from({ length: this.height - lines.length }, (_, row) => body[row] ?? "");
      return { body: [...visibleRows, ...lines], footer, position };
    } catch (error) {
      const message = `This tab cannot be displayed: ${sanitizeLine(getErrorMessage(error))}`;
      return { body: [message], footer: "Tab next · q close", position: "" };
    }
  }

  private formatFooter(): string {
    const { theme } = this;
    if (this.queryInput) return `/${this.queryInput.render(Math.min(42, this.width - 16))}`;
    const { view, hints } = this.getScreen();
    if (!view.query) return theme.fg("muted", hints);
    return `/${view.query}${theme.fg("muted", ` · Esc clear · ${view.stepMatch ? "n next · N previous" : hints}`)}`;
  }

  private getActiveTab(): OverlayTab<Snapshot> {
    return this.tabs[this.activeIndex] as OverlayTab<Snapshot>;
  }

  private getScreenStack(tab = this.getActiveTab()): Screen[] {
    return this.screenStacks.getOrInsertComputed(tab, () => [tab.createScreen(this)]);
  }

  private prefetchScreens(): void {
    for (const tab of this.tabs.filter(({ isPrefetched }) => isPrefetched))
      this.runWhenIdle(() => this.getScreenStack(tab)[0]?.view.render(this.width, this.height));
  }

  private getScreen(): Screen {
    return this.getScreenStack().at(-1) as Screen;
  }

  private getView(): View {
    return this.getScreen().view;
  }

  private selectTab(index: number): void {
    this.screenStacks.get(this.getActiveTab())?.splice(1);
    this.activeIndex = index % this.tabs.length;
    // The next key can arrive before the next frame, and needs the screen's handlers.
    this.getScreenStack();
  }

  private showHelp(): void {
    const blocks = [{ name: "Keys", helpText: COMMON_KEYS_HELP }, ...this.tabs].flatMap(({ name, helpText }) =>
      helpText ? [createBlock(name, "heading"), createBlock(helpText), EMPTY_BLOCK] : [],
    );
    this.pushScreen({ ...createDetailScreen(blocks, this.theme), actions: { help: () => this.popScreen() } });
  }

  private goBack(): void {
    if ((this.screenStacks.get(this.getActiveTab())?.length ?? 0) > 1) this.popScreen();
    else this.host.close();
  }

  private startQueryInput(): Promise<void> | undefined {
    const view = this.getView();
    this.queryInput = new QueryInput();
    return view.setQuery("");
  }

  private editQuery(input: QueryInput, data: string): Promise<void> | undefined {
    input.handleInput(data);
    if (!input.isActive) this.queryInput = undefined;
    const view = this.getView();
    return input.value === view.query ? undefined : view.setQuery(input.value);
  }
}
