import { isDeepStrictEqual } from "node:util";
import { getNodeValue } from "jsonc-parser";
import { getErrorMessage } from "../utils/format.ts";
import { SETTING_GROUPS } from "./fields.ts";
import {
  appendProperty,
  getLineEnding,
  getLineNumber,
  getProperties,
  type Property,
  parseObjectTree,
  removeProperty,
  replaceValue,
} from "./jsonc.ts";
import { parseSettingValue, type SettingsScope } from "./values.ts";

export interface SettingsDocument {
  /** The valid settings by dotted key. Null means "unset". */
  values: Map<string, unknown>;
  warnings: string[];
}

/** The properties in document order, named by dotted key. A group can occur more than once. */
const findSettingProperties = (text: string): Property[] =>
  getProperties(parseObjectTree(text)).flatMap((property) => {
    const { name: group, valueNode } = property;
    if (!SETTING_GROUPS.has(group)) return group === "$schema" ? [] : property;
    if (valueNode.type === "object")
      return getProperties(valueNode).map((member) => ({ ...member, name: `${group}.${member.name}` }));
    return valueNode.type === "null" ? [] : property;
  });

/** Reads nested and dotted keys. An invalid value is skipped with a warning; a syntax error throws. */
export function parseSettingsDocument(text: string, scope: SettingsScope): SettingsDocument {
  const { values, warnings }: SettingsDocument = { values: new Map(), warnings: [] };
  for (const { name: key, node, valueNode } of findSettingProperties(text)) {
    try {
      const value = parseSettingValue(key, getNodeValue(valueNode), scope);
      if (values.has(key) && !isDeepStrictEqual(values.get(key), value))
        warnings.push(`${key} is set more than once. The value at line ${getLineNumber(text, node.offset)} applies.`);
      values.set(key, value);
    } catch (error) {
      warnings.push(`${getErrorMessage(error)}. That entry is ignored.`);
    }
  }
  return { values, warnings };
}

function addSetting(text: string, key: string, value: unknown): string {
  const root = parseObjectTree(text);
  const lineEnding = getLineEnding(text);
  if (!root) return addSetting(`${text}${/[^\r\n\ufeff]$/.test(text) ? lineEnding : ""}{}${lineEnding}`, key, value);
  const [group = "", name = ""] = key.split(".");
  const groupProperty = getProperties(root).findLast((property) => property.name === group);
  if (!groupProperty) return addSetting(appendProperty(text, root, group, {}), key, value);
  return groupProperty.valueNode.type === "object"
    ? appendProperty(text, groupProperty.valueNode, name, value)
    : appendProperty(text, root, key, value);
}

/** Returns `text` with `key` set once to `value`, or removed if `value` is null. Everything else is unchanged. */
export function updateSettingsDocument(text: string, key: string, value: unknown): string {
  const [property, duplicate] = findSettingProperties(text).filter(({ name }) => name === key);
  if (!property) return value === null ? text : addSetting(text, key, value);
  if (duplicate || value === null) return updateSettingsDocument(removeProperty(text, property), key, value);
  return replaceValue(text, property, value);
}
