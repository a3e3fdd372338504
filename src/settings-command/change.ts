import { type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import { getSettingValue } from "../settings/fields.ts";
import { saveSetting } from "../settings/save.ts";
import { getUserSettingsFile, type SettingsFile } from "../settings/store.ts";
import { parseSettingValue } from "../settings/values.ts";
import { getErrorMessage, sanitizeLine } from "../utils/format.ts";

export const UNSET_KEYWORD = "default";

/** The effective value of `key`, in a form that `parseInput` accepts. */
export function formatSetting({ settings }: Services, key: string): string {
  const value = getSettingValue(settings.current, key);
  return sanitizeLine(typeof value === "string" ? value : (JSON.stringify(value) ?? UNSET_KEYWORD));
}

/** The file that sets `key`, because a change to another file would have no effect; otherwise the user's file. */
export const getTargetFile = ({ settings }: Services, key: string): SettingsFile =>
  settings.sources.get(key) ?? getUserSettingsFile(getAgentDir());

/** A list or a quoted string is JSON. Other input is a string, so that `75%` or a path needs no quotes. */
function decodeInput(input: string): unknown {
  if ([UNSET_KEYWORD, "null"].includes(input.toLowerCase())) return null;
  try {
    return /^["[]/.test(input) ? JSON.parse(input) : input.replace(/^'(.*)'$/s, "$1");
  } catch {
    // A Windows path in quotes is not valid JSON.
    return input.replace(/^"(.*)"$/s, "$1");
  }
}

/** Converts what the user typed to a value for `key`, or to null for "unset". Throws if it is invalid. */
export const parseInput = (services: Services, key: string, input: string): unknown =>
  parseSettingValue(key, decodeInput(input), getTargetFile(services, key).scope);

/** Saves a setting and applies it to the running session. */
export async function changeSetting(
  services: Services,
  ctx: ExtensionContext,
  key: string,
  input: string,
): Promise<void> {
  await services.settings.reload(ctx);
  const { path } = getTargetFile(services, key);
  await saveSetting(path, key, parseInput(services, key, input)).catch((error: unknown) => {
    throw new Error(`${path} was not changed: ${getErrorMessage(error)}`);
  });
  await services.settings.reload(ctx);
  await services.changes.emit(ctx);
}
