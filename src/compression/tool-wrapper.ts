import type { BashToolDetails, ExtensionContext, ToolInfo } from "@mariozechner/pi-coding-agent";
import * as hostExports from "@mariozechner/pi-coding-agent";
import type { CurrentHostApi } from "../host/types.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import type { Shell } from "./shell/classify.ts";

type ShellTool = ReturnType<typeof hostExports.createBashToolDefinition>;
export type ShellToolResult = Awaited<ReturnType<ShellTool["execute"]>>;

/** pi's `shellPath` and `shellCommandPrefix` settings. */
export interface ShellSettings {
  shellPath?: string;
  commandPrefix?: string;
}

/** One call of a built-in shell tool, after all `tool_call` handlers and before any `tool_result` handler. */
export interface ShellExecution {
  shell: Shell;
  input: { command: string; timeout?: number };
  shellSettings: ShellSettings;
  signal: AbortSignal | undefined;
  ctx: ExtensionContext;
  /** Runs `command` with the built-in tool. `onDetails` receives the details of each update. */
  run(command: string, onDetails?: (details: BashToolDetails | undefined) => void): Promise<ShellToolResult>;
}

export interface ToolWrapperOptions {
  isEnabled(): boolean;
  execute(execution: ShellExecution): Promise<ShellToolResult>;
  /** Makes pi rebuild its tool registry without changing a tool. */
  refreshToolRegistry(): void;
}

function readShellSettings(pi: CurrentHostApi, cwd: string): ShellSettings {
  const { SettingsManager } = hostExports;
  const settings = pi.getSettings ? SettingsManager.inMemory(pi.getSettings()) : SettingsManager.create(cwd);
  return { shellPath: settings.getShellPath(), commandPrefix: settings.getShellCommandPrefix() };
}

function createBuiltinTools(cwd: string, shellSettings: ShellSettings): ShellTool[] {
  const { createPowerShellToolDefinition } = hostExports as { createPowerShellToolDefinition?(cwd: string): ShellTool };
  const bashTool = hostExports.createBashToolDefinition(cwd, shellSettings);
  return createPowerShellToolDefinition ? [bashTool, createPowerShellToolDefinition(cwd)] : [bashTool];
}

const isBuiltinTool = (tool: ToolInfo | undefined): boolean => tool?.sourceInfo.source === "builtin";

/**
 * Routes calls of pi's built-in shell tools through `options.execute`.
 *
 * Of two extensions that register one tool name, the first loaded wins, and at load time the conflict stops pi. A
 * permanent registration would therefore displace an SSH or sandbox extension. Instead, a wrapper is registered just
 * before pi copies its tools for a request, only over a built-in tool, and is withdrawn afterwards.
 */
export function wrapBuiltinShellTools({ pi, host, hooks }: Runtime, options: ToolWrapperOptions): void {
  let shellSettings: ShellSettings | undefined;
  let toolSnippets: Record<string, string> | undefined;
  let wrappers: ShellTool[] = [];
  let registryToken: unknown;
  let extensionPath: string | undefined;

  /** pi recreates the `sourceInfo` of its built-in tools whenever it rebuilds the registry. */
  const getRegistryToken = (): unknown => pi.getAllTools().find(isBuiltinTool)?.sourceInfo;
  const findTool = (name: string): ToolInfo | undefined => pi.getAllTools().find((tool) => tool.name === name);

  function isReplacedByOtherExtension(name: string): boolean {
    const tool = findTool(name);
    return tool !== undefined && !isBuiltinTool(tool) && tool.sourceInfo.path !== extensionPath;
  }

  /** Under `--tools`, rebuilding the registry also activates the tools that an extension has deactivated. */
  function preserveActiveTools(changeRegistry: () => void): void {
    const activeTools = pi.getActiveTools();
    changeRegistry();
    if (pi.getActiveTools().length !== activeTools.length) pi.setActiveTools(activeTools);
  }

  function createWrapper(tool: ShellTool, settings: ShellSettings): ShellTool {
    const shell = tool.name as Shell;
    return {
      ...tool,
      async execute(toolCallId, input, signal, onUpdate, ctx) {
        // The replacement may be a sandbox, so the command must not run locally.
        if (isReplacedByOtherExtension(shell))
          throw new Error(`The command did not run: an extension replaced the ${shell} tool during this request.`);
        const run: ShellExecution["run"] = (command, onDetails) =>
          tool.execute(
            toolCallId,
            { ...input, command },
            signal,
            (update) => {
              onDetails?.(update.details);
              onUpdate?.(update);
            },
            ctx,
          );
        return options.execute({ shell, input, shellSettings: settings, signal, ctx, run });
      },
    };
  }

  function withdrawWrappers(): void {
    if (wrappers.length === 0) return;
    // pi cannot unregister a tool, but it ignores a definition whose name an earlier definition has.
    for (const wrapper of wrappers) wrapper.name = RECALL_TOOL_NAME;
    wrappers = [];
    preserveActiveTools(options.refreshToolRegistry);
  }

  function registerWrappers(ctx: ExtensionContext): void {
    withdrawWrappers();
    if (!options.isEnabled()) return;
    shellSettings ??= readShellSettings(pi, ctx.cwd);
    for (const tool of createBuiltinTools(ctx.cwd, shellSettings)) {
      if (!pi.getActiveTools().includes(tool.name) || !isBuiltinTool(findTool(tool.name))) continue;
      // A tool from the SDK's `baseToolsOverride` also reports as built-in, but has no prompt snippet.
      if (!toolSnippets?.[tool.name]) continue;
      const wrapper = createWrapper(tool, shellSettings);
      wrappers.push(wrapper);
      preserveActiveTools(() => pi.registerTool(wrapper));
      extensionPath = findTool(tool.name)?.sourceInfo.path;
    }
    registryToken = getRegistryToken();
  }

  // pi 0.73 copies its tools once per run, pi 1.x once per turn.
  hooks.on("before_agent_start", ({ systemPromptOptions }, ctx) => {
    toolSnippets = systemPromptOptions.toolSnippets;
    if (host.isLegacy) registerWrappers(ctx);
  });
  if (!host.isLegacy) hooks.on("turn_start", (_event, ctx) => registerWrappers(ctx));
  hooks.on("context", () => {
    // On pi 0.73 a rebuild discards the run's system prompt edits, so withdraw only after another extension's rebuild.
    if (!host.isLegacy || !registryToken || getRegistryToken() !== registryToken) withdrawWrappers();
  });
}
