import type { KeyAction } from "./keybindings.ts";

/** A scrollable text or list in the body of the overlay. */
export interface View {
  /** The current search or filter; empty if there is none. */
  readonly query: string;
  /** Returns at most `height` lines, and lays out only those. */
  render(width: number, height: number): string[];
  /** `rowCount` may be negative or infinite. */
  scroll(rowCount: number): void;
  /** Called for each edit of the `/` input. If it returns a promise, the overlay renders again when that resolves. */
  setQuery(query: string): Promise<void> | undefined;
  /** Moves to the next or previous match. Absent where `query` is a filter. */
  stepMatch?(direction: 1 | -1): void;
  /** The text at the bottom right, such as "top" or "12 of 80". */
  formatPosition(): string;
  /** The text for the clipboard and the editor. */
  getPlainText(): string;
}

/** A returned or resolved string, or the message of a thrown error, is displayed in the footer until the next key. */
export type KeyHandler = () => unknown;

/** A view with its key handlers. Each tab has a stack of screens. The overlay reads the members on each use. */
export interface Screen {
  readonly view: View;
  /** The key hints in the footer. */
  readonly hints: string;
  /** Handlers that add to or replace the overlay's. */
  readonly actions?: Partial<Record<KeyAction, KeyHandler>>;
  /** Receives each key except Ctrl+C before the key bindings do. Returns whether it consumed the key. */
  handleInput?(data: string): boolean;
}
