import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { GuardedHooks } from "./hooks.ts";

type ChangeListener = (ctx: ExtensionContext) => unknown;

/** Signals changes for which pi has no event: a prune, a restore, new settings, or a fully read session. */
export class ChangeEvents {
  private readonly hooks: GuardedHooks;
  private listeners: ChangeListener[] = [];

  constructor(hooks: GuardedHooks) {
    this.hooks = hooks;
    // A session can finish loading after shutdown, when listeners must not start timers.
    hooks.on("session_shutdown", () => {
      this.listeners = [];
    });
  }

  subscribe(listener: ChangeListener): void {
    this.listeners.push(listener);
  }

  async emit(ctx: ExtensionContext): Promise<void> {
    await Promise.all(this.listeners.map((listener) => this.hooks.runGuarded(ctx, "refresh", () => listener(ctx))));
  }
}
