import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { matchesKey } from "@mariozechner/pi-tui";
import type { Services } from "../accounting/register.ts";
import { getRunMode } from "../host/environment.ts";
import type { RunEvent } from "../session/alert-entry.ts";
import { ParentRunLink } from "./parent-run.ts";

interface ActiveRun {
  startedAtMs: number;
  parentLink: ParentRunLink;
  unsubscribeFromInput(): void;
  /** A failed compaction has been reported, and no turn has started since. */
  isFailureReported?: boolean;
  /** When the user last pressed Enter, or closed a dialog that they had opened. */
  userActionAtMs?: number;
  isDialogUserOpened?: boolean;
}

export interface LongRunListener {
  /** Called once for every run, however short. */
  onRunStart(ctx: ExtensionContext): void;
  /** Called once for every run, before the `onRunEvent` for its end. */
  onRunEnd(ctx: ExtensionContext): void;
  onRunEvent(ctx: ExtensionContext, event: RunEvent, runMs: number): void;
}

/** A dialog that opens this soon after Enter was opened by the user, as /context is. */
const USER_DIALOG_WINDOW_MS = 5000;
const MAX_TIMER_DELAY_MS = 2 ** 31 - 1;

/** Reports the events of a run that an absent user needs to know about. */
export function watchLongRuns({ host, hooks, settings }: Services, listener: LongRunListener): void {
  let run: ActiveRun | undefined;
  let waitingTimer: NodeJS.Timeout | undefined;
  const getElapsedMs = (): number => (run ? performance.now() - run.startedAtMs : 0);
  const getMsUntilLong = (): number => Math.max(0, settings.current.alerts.longRunMs - getElapsedMs());
  const reportEvent = (ctx: ExtensionContext, event: RunEvent): void =>
    listener.onRunEvent(ctx, event, Math.round(getElapsedMs()));
  const clearRun = (): void => {
    const endedRun = run;
    run = undefined;
    clearTimeout(waitingTimer);
    endedRun?.unsubscribeFromInput();
    endedRun?.parentLink[Symbol.dispose]();
  };

  host.watchRuns({
    onRunStart(ctx) {
      if (run) return;
      const unsubscribeFromInput = ctx.ui.onTerminalInput((data) => {
        if (run && matchesKey(data, "enter")) run.userActionAtMs = performance.now();
        return undefined;
      });
      run = { startedAtMs: performance.now(), parentLink: new ParentRunLink(), unsubscribeFromInput };
      listener.onRunStart(ctx);
    },
    onRunEnd(ctx, outcome) {
      if (!run) return;
      try {
        listener.onRunEnd(ctx);
        // The popup of a failed compaction is more specific, and this one would replace it.
        if (run.isFailureReported || outcome === "aborted" || getMsUntilLong() > 0) return;
        if (outcome === "failed" || !run.parentLink.isParentWorking()) reportEvent(ctx, outcome);
      } finally {
        clearRun();
      }
    },
    onDialogOpen(ctx, kind) {
      if (!run) return;
      run.isDialogUserOpened =
        run.userActionAtMs !== undefined && performance.now() - run.userActionAtMs < USER_DIALOG_WINDOW_MS;
      if (run.isDialogUserOpened || (kind === "custom" && getRunMode(ctx) !== "tui")) return;
      // A dialog that opens early in a run is reported when the run reaches `alerts.longRunMs`.
      waitingTimer = setTimeout(
        () => hooks.runGuarded(ctx, "alert", () => reportEvent(ctx, "waiting")),
        Math.min(getMsUntilLong(), MAX_TIMER_DELAY_MS),
      ).unref();
    },
    onDialogClose() {
      clearTimeout(waitingTimer);
      // A dialog that the user opened can lead to another. The Enter that answers an extension's dialog does not.
      if (run) run.userActionAtMs = run.isDialogUserOpened ? performance.now() : undefined;
    },
    onCompactionError(ctx) {
      reportEvent(ctx, "compaction-failed");
      if (run) run.isFailureReported = true;
    },
  });
  hooks.on("turn_start", () => {
    if (run) run.isFailureReported = false;
  });
  hooks.on("tool_call", () => run?.parentLink.publish());
  hooks.on("session_shutdown", clearRun);
}
