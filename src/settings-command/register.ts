import type { Services } from "../accounting/register.ts";
import { SETTING_FIELDS } from "../settings/fields.ts";
import { createLazyImport } from "../utils/lazy-import.ts";

const loadCommandModule = createLazyImport(() => import("./command.ts"));

export function registerSettingsCommand(services: Services): void {
  services.hooks.registerCommand("context-settings", {
    description: "Show context-keeper's settings, or set one with KEY VALUE",
    getArgumentCompletions: (prefix) =>
      [...SETTING_FIELDS]
        .filter(([key]) => key.includes(prefix))
        .map(([key, { description }]) => ({ value: `${key} `, label: key, description })),
    handler: async (args, ctx) => (await loadCommandModule()).handleSettingsCommand(services, ctx, args),
  });
}
