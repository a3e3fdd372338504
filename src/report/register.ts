import type { Services } from "../accounting/register.ts";
import {
  CONTINUATION_ENTRY_TYPE,
  CONTINUATION_ENTRY_VERSION,
  MAX_CONTINUATION_DELAY_MS,
} from "../session/continuation-entry.ts";
import { createLazyImport } from "../utils/lazy-import.ts";

const loadCommandModule = createLazyImport(() => import("./command.ts"));

/** Marks each prompt with which an extension continues a run, so that the report covers the whole loop. */
function recordContinuations({ pi, hooks }: Services): void {
  let finalResponseTimeMs: number | undefined;
  hooks.on("message_end", ({ message }) => {
    const isFinalResponse = message.role === "assistant" && message.stopReason !== "toolUse";
    finalResponseTimeMs = isFinalResponse ? performance.now() : undefined;
  });
  hooks.on("input", ({ source }, ctx) => {
    if (source !== "extension" || finalResponseTimeMs === undefined) return;
    if (!ctx.isIdle() || performance.now() - finalResponseTimeMs <= MAX_CONTINUATION_DELAY_MS)
      pi.appendEntry(CONTINUATION_ENTRY_TYPE, { version: CONTINUATION_ENTRY_VERSION });
  });
}

export function registerReport(services: Services): void {
  recordContinuations(services);
  services.hooks.registerCommand("context-report", {
    description: "Report on the latest run, or on the session with --all; FILE.md saves it",
    getArgumentCompletions: (prefix) =>
      /^--?a?l?$/.test(prefix) ? [{ value: "--all", label: "--all", description: "Every run of the session" }] : null,
    handler: async (args, ctx) => (await loadCommandModule()).handleReportCommand(services, ctx, args),
  });
}
