import type { TSchema } from "typebox";
import { type Settings, SettingsSchema, type SettingUnit } from "./schema.ts";

export type FieldSchema = TSchema & {
  type?: string;
  enum?: string[];
  default?: unknown;
  description?: string;
  expected?: string;
  unit?: SettingUnit;
  userOnly?: boolean;
};

export const SETTING_GROUPS: ReadonlySet<string> = new Set(Object.keys(SettingsSchema.properties));

/** Each setting under its dotted name, such as `alerts.cooldownMs`. */
export const SETTING_FIELDS: ReadonlyMap<string, FieldSchema> = new Map(
  Object.entries(SettingsSchema.properties).flatMap(([group, { properties }]) =>
    Object.entries<FieldSchema>(properties).map(([name, field]) => [`${group}.${name}`, field] as const),
  ),
);

/** The defaults, overridden by `values`, which must be valid. */
export function resolveSettings(values: ReadonlyMap<string, unknown>): Settings {
  const settings: Record<string, Record<string, unknown>> = {};
  for (const [key, field] of SETTING_FIELDS) {
    const [group = "", name = ""] = key.split(".");
    settings[group] = { ...settings[group], [name]: values.get(key) ?? field.default };
  }
  return settings as Settings;
}

export function getSettingValue(settings: Settings, key: string): unknown {
  const [group = "", name = ""] = key.split(".");
  return (settings as Record<string, Record<string, unknown>>)[group]?.[name];
}
