import { SettingsSchema } from "../src/settings/schema.ts";

/** The extension's own annotations, and `required`, because every setting is optional. */
const OMITTED_KEYWORDS = new Set(["expected", "unit", "userOnly", "required"]);

/** The JSON Schema for editors: every key is optional, and unknown keys are errors. */
export function buildJsonSchema(): object {
  const schema = JSON.parse(JSON.stringify(SettingsSchema), (key, value) => {
    if (OMITTED_KEYWORDS.has(key)) return undefined;
    return value?.type === "object" ? { ...value, additionalProperties: false } : value;
  });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "pi-context-keeper settings",
    ...schema,
    properties: { $schema: { type: "string" }, ...schema.properties },
  };
}
