import { existsSync } from "node:fs";
import { type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import { canReadProjectFiles, isProjectExplicitlyTrusted } from "../host/environment.ts";
import { resolveSettings } from "../settings/fields.ts";
import type { Settings } from "../settings/schema.ts";
import { getProjectSettingsFile, getUserSettingsFile, loadSettings, type SettingsFile } from "../settings/store.ts";
import type { Notifier } from "./notifier.ts";

/** Holds the effective settings. They are the defaults until the first `reload`. */
export class SettingsStore {
  current: Settings = resolveSettings(new Map());
  /** The file that sets each key. Keys at their default are absent. */
  sources: ReadonlyMap<string, SettingsFile> = new Map();
  private readonly notifier: Notifier;

  constructor(notifier: Notifier) {
    this.notifier = notifier;
  }

  async reload(ctx: ExtensionContext): Promise<void> {
    const files = [getUserSettingsFile(getAgentDir())];
    const projectFile = getProjectSettingsFile(ctx.cwd);
    if (existsSync(projectFile.path)) {
      if (canReadProjectFiles(ctx)) files.push(projectFile);
      else this.notifier.warnOnce(ctx, `${projectFile.path} is ignored, because this project is not trusted.`);
    }
    const { settings, sources, warnings } = await loadSettings(files);
    this.current = settings;
    this.sources = sources;
    for (const warning of warnings) this.notifier.warnOnce(ctx, warning);
    // Without this warning, a cloned repository could disable alerts unnoticed.
    if (!settings.alerts.enabled && sources.get("alerts.enabled") === projectFile && !isProjectExplicitlyTrusted(ctx))
      this.notifier.warnOnce(ctx, `${projectFile.path} turns alerts off in this project.`);
  }
}
