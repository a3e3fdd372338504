import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import { getRunMode } from "../host/environment.ts";
import { SETTING_FIELDS } from "../settings/fields.ts";
import { getSettingField } from "../settings/values.ts";
import { changeSetting, formatSetting } from "./change.ts";
import { showSettingsList } from "./list.ts";

/** `KEY`, `KEY VALUE`, `KEY=VALUE`, or `KEY: VALUE` as the command prints it. */
const ARGUMENTS_PATTERN = /^([^\s=:]*)\s*[=:]?\s*(.*)$/s;

export async function handleSettingsCommand(services: Services, ctx: ExtensionContext, args: string): Promise<void> {
  const [, key = "", input] = ARGUMENTS_PATTERN.exec(args) ?? [];
  if (args) getSettingField(key || args);
  if (input) await changeSetting(services, ctx, key, input);
  else {
    await services.settings.reload(ctx);
    await services.changes.emit(ctx);
  }
  if (!key && getRunMode(ctx) === "tui") return showSettingsList(services, ctx);
  const lines = (key ? [key] : [...SETTING_FIELDS.keys()]).map((name) => `${name}: ${formatSetting(services, name)}`);
  services.notifier.notify(ctx, lines.join("\n"));
}
