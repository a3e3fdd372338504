import { Check } from "typebox/value";
import { type FieldSchema, SETTING_FIELDS, SETTING_GROUPS } from "./fields.ts";
import type { SettingUnit } from "./schema.ts";
import { parseThresholdTokens } from "./threshold.ts";

export type SettingsScope = "user" | "project";

const NUMBER_PATTERN = /^(?:\d+(?:\.\d+)?|\.\d+)$/;
const GROUPED_NUMBER_PATTERN = /(?<![\d.,])[1-9]\d{0,2}(?:[,_]\d{3}){1,2}(?![\d_]|,\d)/g;
/** `100.000`, `100 500` and `1,5k`, which would be misread as a small number or a list. */
const LOCALE_DEPENDENT_PATTERN = /\d[. ]\d{3}(?![\d,km%])|(?<![\d,])\d{1,3},\d{1,2}(?!\d)/;
const DURATION_PATTERN = /^(\d+(?:\.\d+)?) ?(ms|s|sec|seconds?|m|min|minutes?|h|hours?)$/;
const MS_BY_UNIT: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const BOOLEANS: ReadonlyMap<string, boolean> = new Map([
  ...["true", "on", "yes"].map((word) => [word, true] as const),
  ...["false", "off", "no"].map((word) => [word, false] as const),
]);
const MAX_QUOTED_VALUE_LENGTH = 60;

const parseNumber = (text: string): number | string => (NUMBER_PATTERN.test(text) ? Number(text) : text);
const removeSeparators = (number: string): string => number.replace(/[,_]/g, "");

/** Splits `5,10`, `5 10` or `[5, 10]`, and returns a single item without a list. */
function parseList(text: string): unknown {
  const items = (/^\[(.*)\]$/s.exec(text)?.[1] ?? text)
    .split(/[\s,;]+/)
    .filter(Boolean)
    .map(parseNumber);
  return items.length === 1 ? items[0] : items;
}

function parseTokens(text: string, field: FieldSchema): unknown {
  if (LOCALE_DEPENDENT_PATTERN.test(text)) return text;
  const value = parseList(
    text
      .replace(GROUPED_NUMBER_PATTERN, removeSeparators)
      .replace(/ ?tokens?\b/g, "")
      .replace(/(?<=\d) (?=[km%])/g, ""),
  );
  const isAbbreviatedInteger = field.type === "integer" && /^\d+(?:\.\d+)?[km]$/.test(String(value));
  return isAbbreviatedInteger ? parseThresholdTokens(String(value), 0) : value;
}

function parseDollars(text: string): unknown {
  if (text === "off" || text === "none") return null;
  // `1,000` can only be one amount, but `50,100` can also be two.
  const ungroupedText = text.replace(GROUPED_NUMBER_PATTERN, (number) =>
    /_|,0/.test(number) ? removeSeparators(number) : number,
  );
  if (ungroupedText.search(GROUPED_NUMBER_PATTERN) >= 0) return text;
  return parseList(ungroupedText.replace(/\$|usd|dollars?/g, ""));
}

function parseMilliseconds(text: string): unknown {
  const ungroupedText = text.replace(GROUPED_NUMBER_PATTERN, removeSeparators);
  const [, amount, unit] = DURATION_PATTERN.exec(ungroupedText) ?? [];
  if (!unit) return parseNumber(ungroupedText);
  return Math.round(Number(amount) * (MS_BY_UNIT[unit] ?? MS_BY_UNIT[unit.charAt(0)] ?? 1));
}

const PARSERS_BY_UNIT: Readonly<Record<SettingUnit, (text: string, field: FieldSchema) => unknown>> = {
  tokens: parseTokens,
  dollars: parseDollars,
  milliseconds: parseMilliseconds,
  ratio: (text) => (text.endsWith("%") ? Number(text.slice(0, -1) || Number.NaN) / 100 : parseNumber(text)),
};

/** Converts the notations that users type, such as `On`, `20k`, `2m` or `$5, $10`. The result can be invalid. */
function coerceValue(field: FieldSchema, value: unknown): unknown {
  if (Array.isArray(value) && field.unit) return value.flatMap((item) => coerceValue(field, item));
  if (typeof value !== "string") return value;
  const text = value.trim().toLowerCase().replace(/\s+/g, " ");
  if (field.unit) return PARSERS_BY_UNIT[field.unit](text, field);
  if (field.type === "boolean") return BOOLEANS.get(text);
  return field.enum ? text : value;
}

export function describeExpectedValue(field: FieldSchema): string {
  if (field.expected) return field.expected;
  if (field.enum) return `one of ${field.enum.join(", ")}`;
  return field.type === "boolean" ? "true or false" : "a non-empty string";
}

/** Throws if `key` is not a setting. */
export function getSettingField(key: string): FieldSchema {
  const field = SETTING_FIELDS.get(key);
  if (field) return field;
  const settingKeys = [...SETTING_FIELDS.keys()];
  if (SETTING_GROUPS.has(key))
    throw new Error(
      `${key} must be an object of settings, such as ${settingKeys.find((name) => name.startsWith(key))}`,
    );
  const normalizeKey = (name: string): string => `.${name.toLowerCase().replace(/[-_ ]/g, "")}`;
  const similarKey = settingKeys.find((name) => normalizeKey(name).endsWith(normalizeKey(key)));
  throw new Error(`${key} is not a setting${similarKey ? ` (did you mean ${similarKey}?)` : ""}`);
}

/** Returns `input` in the type that the schema declares, or null for "unset". Throws if it is invalid. */
export function parseSettingValue(key: string, input: unknown, scope: SettingsScope): unknown {
  const field = getSettingField(key);
  if (field.userOnly && scope === "project") throw new Error(`${key} is read only from the user's settings file`);
  const value = coerceValue(field, input);
  if (value === null || Check(field, value)) return value;
  const inputText = JSON.stringify(input).slice(0, MAX_QUOTED_VALUE_LENGTH);
  throw new Error(`${key} must be ${describeExpectedValue(field)}, not ${inputText}`);
}
