import type { ExtensionAPI, ExtensionContext, ToolInfo } from "@mariozechner/pi-coding-agent";
import * as hostExports from "@mariozechner/pi-coding-agent";
import { getModeArgument } from "./legacy/conventions.ts";
import type { CurrentHostApi } from "./types.ts";

/** Members that only pi 1.x has. */
type CurrentHostContext = ExtensionContext & {
  mode?: string;
  isProjectTrusted?: () => boolean;
  getSystemPromptOptions?: () => { hiddenTools?: string[] };
};
interface CurrentHostExports {
  hasTrustRequiringProjectResources?: (cwd: string) => boolean;
  parseArgs?: (args: string[]) => { projectTrustOverride?: boolean };
  ProjectTrustStore?: new (agentDir: string) => { get(cwd: string): boolean | null };
}

/** "headless" is print or JSON mode. */
export type RunMode = "tui" | "rpc" | "headless";

export function getRunMode(ctx: CurrentHostContext): RunMode {
  if (!ctx.hasUI) return "headless";
  return (ctx.mode ?? getModeArgument()) === "rpc" ? "rpc" : "tui";
}

/** Whether pi loads this project's settings. pi 0.73 always does. */
export const isProjectTrusted = (ctx: CurrentHostContext): boolean => ctx.isProjectTrusted?.() ?? true;

/**
 * Whether the user has trusted this project. Stricter than `isProjectTrusted`, which is also true where pi never
 * asked: always on pi 0.73, and on pi 1.x for a project without pi resources.
 */
export function isProjectExplicitlyTrusted(ctx: CurrentHostContext): boolean {
  const { hasTrustRequiringProjectResources, parseArgs, ProjectTrustStore } = hostExports as CurrentHostExports;
  if (!ctx.isProjectTrusted?.() || !ProjectTrustStore) return false;
  return (
    hasTrustRequiringProjectResources?.(ctx.cwd) ||
    parseArgs?.(process.argv.slice(2)).projectTrustOverride ||
    new ProjectTrustStore(hostExports.getAgentDir()).get(ctx.cwd) === true
  );
}

/**
 * Whether this extension may read its own files in the project. pi applies `defaultProjectTrust` only to a project
 * that has pi's resources, and reports any other project as trusted.
 */
export function canReadProjectFiles(ctx: CurrentHostContext): boolean {
  if (!isProjectTrusted(ctx)) return false;
  const userSettings: object = hostExports.SettingsManager.create(ctx.cwd).getGlobalSettings();
  const isDeniedByDefault = "defaultProjectTrust" in userSettings && userSettings.defaultProjectTrust === "never";
  return !isDeniedByDefault || isProjectExplicitlyTrusted(ctx);
}

/** The tools that a request declares. pi 1.x can hide an active tool from the model, and reports that to commands. */
export function getDeclaredTools(pi: ExtensionAPI, ctx: CurrentHostContext): ToolInfo[] {
  const activeTools = pi.getActiveTools();
  const hiddenTools = ctx.getSystemPromptOptions?.().hiddenTools ?? [];
  return pi.getAllTools().filter(({ name }) => activeTools.includes(name) && !hiddenTools.includes(name));
}

/** The editor command that pi itself uses. */
export const getEditorCommand = (pi: CurrentHostApi): string | undefined =>
  pi.getSettings?.().externalEditor?.trim() || process.env.VISUAL || process.env.EDITOR || undefined;
