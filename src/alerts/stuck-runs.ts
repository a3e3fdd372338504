import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import type { HostEventByType } from "../host/types.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import { StuckDetector, type StuckLoop } from "./stuck-detector.ts";

const loadCallObservation = createLazyImport(() => import("./call-observation.ts"));

/** Passes the tool calls of each turn to a `StuckDetector`. */
export class StuckRunWatcher {
  private readonly services: Services;
  private detector = new StuckDetector();

  constructor(services: Services) {
    this.services = services;
  }

  get isStuck(): boolean {
    return this.detector.isStuck;
  }

  reset(): void {
    this.detector = new StuckDetector();
  }

  /** Resolves to the loop if the turn starts an episode. */
  async observeTurn(
    ctx: ExtensionContext,
    { message, toolResults }: HostEventByType<"turn_end">,
  ): Promise<StuckLoop | undefined> {
    const { enabled, stuck } = this.services.settings.current.alerts;
    if (!enabled || !stuck) this.reset();
    if (!enabled || !stuck || message.role !== "assistant" || toolResults.length === 0) return undefined;
    const { createCallObservation } = await loadCallObservation();
    // Results are paired by index, because some providers send empty or repeated call ids.
    const calls = message.content.filter((block) => block.type === "toolCall");
    return toolResults
      .map(
        (result, index) => calls[index] && this.detector.observe(createCallObservation(calls[index], result, ctx.cwd)),
      )
      .find((loop) => loop !== undefined);
  }
}
