import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { sanitizeLine } from "../utils/format.ts";

export type NotificationLevel = "info" | "warning" | "error";

/** Shows messages to the user in every run mode. */
export class Notifier {
  private readonly reportedWarnings = new Set<string>();

  /** Print and JSON modes have no UI and own stdout, so there `message` goes to stderr. */
  notify(ctx: ExtensionContext, message: string, level: NotificationLevel = "info"): void {
    try {
      if (ctx.hasUI) ctx.ui.notify(message, level);
      else process.stderr.write(`${message}\n`);
    } catch {
      // `ctx` throws after its session is replaced; discard the notification.
    }
  }

  warnOnce(ctx: ExtensionContext, message: string): void {
    if (this.reportedWarnings.has(message)) return;
    this.reportedWarnings.add(message);
    this.notify(ctx, `context-keeper: ${sanitizeLine(message)}`, "warning");
  }
}
