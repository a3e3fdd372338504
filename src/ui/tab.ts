import type { Theme } from "@mariozechner/pi-coding-agent";
import type { KeyHandler, Screen } from "./view.ts";

/** The overlay as a tab sees it. */
export interface OverlayContext<Snapshot> {
  /** The current snapshot. `refreshSnapshot` replaces it. */
  readonly snapshot: Snapshot;
  readonly theme: Theme;
  /** The size of the body. */
  readonly width: number;
  readonly height: number;
  /** Aborted when the overlay closes. */
  readonly signal: AbortSignal;
  /** Displays `screen` in place of the current one, until the user goes back. */
  pushScreen(screen: Screen): void;
  popScreen(): void;
  /** Runs `task` like a key handler: its errors go to the footer, and a promise causes a render when it settles. */
  runGuarded(task: KeyHandler): void;
  /** Runs `task` between frames, unless the overlay closes first. For precomputation only: errors are ignored. */
  runWhenIdle(task: () => void): void;
  requestRender(): void;
  /** Takes a new snapshot after a change to the session. The other tabs are then created again. */
  refreshSnapshot(): Promise<void>;
}

export interface OverlayTab<Snapshot> {
  name: string;
  /** Whether the screen is laid out for one size, and must be created again after a resize. */
  isSizeDependent?: boolean;
  /** Whether the screen is slow to create, and is therefore created after the first frame instead of on a key. */
  isPrefetched?: boolean;
  /** The tab's own keys, for the help screen. */
  helpText?: string;
  /** Called when the tab is first displayed. */
  createScreen(context: OverlayContext<Snapshot>): Screen;
}
