import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import { syncReplacedResults } from "../host/legacy/result-sync.ts";
import type { ToolResultMessage } from "../host/types.ts";
import { RECALL_TOOL_NAME, restrictSessionFileIfNeeded } from "../session/original-output.ts";
import { isShellTool } from "../session/tool-calls.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import { CallTracker } from "./call-tracker.ts";
import { getTokfCommand, runAndExpand } from "./execute.ts";
import { ExpandedResults } from "./expanded-results.ts";
import { expandResult } from "./full-output.ts";
import type { ResultCompressor } from "./result-compressor.ts";
import type { Shell } from "./shell/classify.ts";
import { type ShellExecution, type ShellToolResult, wrapBuiltinShellTools } from "./tool-wrapper.ts";

interface CompressionDependencies {
  recall: { refreshToolRegistry(): void };
}

const loadCompressor = createLazyImport(() => import("./result-compressor.ts"));

/**
 * Extensions run in load order, so no step uses `tool_call` or `tool_result` to change anything. tokf and the full log
 * are applied inside the tool's execution, between those two events. `ResultCompressor` runs after them.
 */
export function registerCompression(services: Services, { recall }: CompressionDependencies): void {
  const { pi, host, hooks, settings } = services;
  const calls = new CallTracker(hooks);
  const expandedResults = new ExpandedResults(hooks);

  const usesEngine = (engine: "builtin" | "tokf"): boolean =>
    ["auto", engine].includes(settings.current.compression.engine);
  // Without the recall tool, as under `pi --tools read,bash`, removed lines would be unrecoverable.
  const usesBuiltinEngine = (): boolean => usesEngine("builtin") && pi.getActiveTools().includes(RECALL_TOOL_NAME);

  async function executeShellCall(execution: ShellExecution): Promise<ShellToolResult> {
    const { input, shell, ctx } = execution;
    const call = calls.findByInput(input);
    const tokfCommand =
      call && usesEngine("tokf")
        ? await hooks.runGuarded(ctx, "tokf rewrite", () => getTokfCommand(execution, usesEngine("builtin")))
        : undefined;
    if (call) call.isWrappedByTokf = tokfCommand !== undefined;
    if (!call || tokfCommand || !usesBuiltinEngine()) return execution.run(tokfCommand ?? input.command);

    // Deferred, so that the command starts first and the import overlaps it.
    setImmediate(() => hooks.runGuarded(ctx, "loading the compressor", loadCompressor));
    return runAndExpand(execution, (text, isError, details) =>
      hooks.runGuarded(ctx, "reading the full output", async () => {
        if (!(await loadCompressor()).isCompressible(input.command, isError, shell)) return undefined;
        expandedResults.add(call.toolCallId);
        return expandResult(text, isError, details);
      }),
    );
  }

  let resultCompressor: ResultCompressor | undefined;

  async function startCompression(message: ToolResultMessage, ctx: ExtensionContext): Promise<void> {
    const call = calls.takeById(message.toolCallId);
    const command = call?.input?.command;
    if (!isShellTool(message.toolName) || typeof command !== "string" || call?.isWrappedByTokf) return;
    if (!usesBuiltinEngine()) return;
    const { ResultCompressor } = await loadCompressor();
    resultCompressor = new ResultCompressor(services, { command, shell: message.toolName as Shell }, message);
    await resultCompressor.handleMessageStart((block) => expandedResults.getFullText(block), ctx);
  }

  function finishCompression(_event: unknown, ctx: ExtensionContext): Promise<void> | undefined {
    const finishedCompressor = resultCompressor;
    resultCompressor = undefined;
    return finishedCompressor?.storeOriginal(ctx);
  }

  wrapBuiltinShellTools(services, {
    isEnabled: () => settings.current.compression.engine !== "off",
    execute: executeShellCall,
    refreshToolRegistry: () => recall.refreshToolRegistry(),
  });
  // One of these three events is the first after pi has persisted a result.
  hooks.on("message_start", finishCompression);
  hooks.on("tool_execution_start", finishCompression);
  hooks.on("turn_end", finishCompression);
  // Must record a result's content before `startCompression` replaces it.
  if (host.isLegacy) syncReplacedResults(hooks, (copy) => expandedResults.truncate(copy));
  hooks.on("message_start", ({ message }, ctx) =>
    message.role === "toolResult" ? startCompression(message, ctx) : undefined,
  );
  hooks.on("message_end", ({ message }, ctx) =>
    message.role === "toolResult" ? resultCompressor?.handleMessageEnd(message, ctx) : undefined,
  );
  // A fork copies the entries into a new file with default permissions.
  hooks.on("session_start", (_event, ctx) => restrictSessionFileIfNeeded(ctx));
}
