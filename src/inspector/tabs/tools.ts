import type { ContextItem } from "../../accounting/items.ts";
import { formatSource } from "../../accounting/sources.ts";
import { createBlock, EMPTY_BLOCK, type TextBlock } from "../../ui/document.ts";
import { formatPlural } from "../../utils/format.ts";
import type { InspectorSnapshot } from "../snapshot.ts";
import { formatTokenCount } from "../totals.ts";

interface JsonSchema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
}

function formatType(schema: JsonSchema): string {
  if (schema.anyOf) return schema.anyOf.map(formatType).join(" | ");
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  return schema.items ? `list of ${formatType(schema.items)}` : [schema.type ?? "any"].flat().join(" | ");
}

function formatParameters({ properties = {}, required = [] }: JsonSchema, indent: string): string[] {
  return Object.entries(properties).flatMap(([name, schema]) => [
    `${indent}${name} (${formatType(schema)}, ${required.includes(name) ? "required" : "optional"})${schema.description ? `: ${schema.description}` : ""}`,
    ...formatParameters(schema.items ?? schema, `${indent}  `),
  ]);
}

const formatToolTitle = (name: string, item: ContextItem | undefined): string =>
  item
    ? `${name} · ${formatTokenCount(item.tokens, item.measured)} tokens · from ${formatSource(item.source)}`
    : `${name} · not in the last request`;

export function buildToolsTab({ tools, items, disabledToolNames }: InspectorSnapshot): TextBlock[] {
  const itemsByToolName = new Map(
    items.filter(({ kind }) => kind === "toolSchema").map((item) => [item.toolName, item]),
  );
  const enabledTools = tools.filter(({ name }) => !disabledToolNames.has(name));
  const disabledText = disabledToolNames.size > 0 ? `, and ${disabledToolNames.size} switched off` : "";
  return [
    createBlock(
      `${formatPlural(enabledTools.length, "active tool")}${disabledText}. In the Top tab, t switches tools.`,
    ),
    ...enabledTools.flatMap(({ name, description = "", parameters }): TextBlock[] => [
      EMPTY_BLOCK,
      createBlock(formatToolTitle(name, itemsByToolName.get(name)), "heading"),
      createBlock(description),
      { getText: () => formatParameters(parameters ?? {}, "  ").join("\n") || "  no parameters", style: "muted" },
    ]),
  ];
}
