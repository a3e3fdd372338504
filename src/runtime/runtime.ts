import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { createHostAdapter, type HostAdapter } from "../host/adapter.ts";
import { ChangeEvents } from "./change-events.ts";
import { GuardedHooks } from "./hooks.ts";
import { Notifier } from "./notifier.ts";
import { SettingsStore } from "./settings-store.ts";

export interface Runtime {
  pi: ExtensionAPI;
  host: HostAdapter;
  hooks: GuardedHooks;
  notifier: Notifier;
  settings: SettingsStore;
  changes: ChangeEvents;
}

export async function createRuntime(pi: ExtensionAPI): Promise<Runtime> {
  const notifier = new Notifier();
  const hooks = new GuardedHooks(pi, notifier);
  const settings = new SettingsStore(notifier);
  hooks.on("session_start", (_event, ctx) => settings.reload(ctx));
  return { pi, host: await createHostAdapter(pi, hooks), hooks, notifier, settings, changes: new ChangeEvents(hooks) };
}
