import { type PromptSection, splitSystemPrompt } from "../host/system-prompt.ts";
import { measureText } from "./estimate.ts";
import { type ContextItem, createSkillResolver } from "./items.ts";
import type { MessagePart } from "./parts.ts";
import { measureToolDefinition, type RequestPrefix } from "./request-prefix.ts";
import type { SourceRegistry } from "./source-registry.ts";
import { CONVERSATION_SOURCE, type ItemSource, SourceResolver } from "./sources.ts";
import type { TokenAttribution } from "./token-attribution.ts";

function formatSectionLabel({ kind, name, toolName, namespace }: PromptSection, source: ItemSource): string {
  if (kind === "systemPrompt") return "base system prompt";
  if (kind === "contextFile") return source.name;
  if (kind === "skillList") return name ? `skill list: ${name}` : "skill list";
  const subject = toolName ?? namespace ?? name;
  return subject ? `${subject} prompt text` : "extensions' prompt additions";
}

/** Creates items with their label, category and source. */
export class ItemFactory {
  private readonly registry: SourceRegistry;
  private readonly sources: SourceResolver;
  private readonly findSkillName: (part: MessagePart) => string | undefined;

  constructor(registry: SourceRegistry, cwd: string) {
    this.registry = registry;
    this.sources = new SourceResolver(registry, cwd);
    this.findSkillName = createSkillResolver(
      cwd,
      registry.skills.map(({ path }) => path),
    );
  }

  createPartItem(part: MessagePart): ContextItem {
    const { kind, label, tokens, measured, message } = part;
    const toolName = message.role === "toolResult" ? message.toolName : part.call?.name;
    const item: ContextItem = {
      kind,
      category: "messages",
      label,
      tokens,
      measured,
      content: part,
      source: CONVERSATION_SOURCE,
      toolName,
    };
    const skillName = this.findSkillName(part);
    if (skillName) {
      item.category = "skills";
      item.source = this.sources.getSkillSource(skillName);
      item.label = `skill ${item.source.name}`;
    } else if (kind === "toolCall" || kind === "toolResult") {
      item.category = "tools";
      item.source = this.sources.getToolSource(toolName ?? "");
    } else if (message.role === "custom") item.source = this.sources.findExtensionSource(message.customType);
    return item;
  }

  createPrefixItems({ prompt, tools }: RequestPrefix, attribution: TokenAttribution): ContextItem[] {
    const sections = splitSystemPrompt(prompt, {
      files: this.registry.promptFiles,
      tools: this.registry.tools.filter(({ name }) => this.sources.getToolSource(name).kind !== "pi"),
    });
    const sectionItems = sections.map((section): ContextItem => {
      const { kind, text, toolName } = section;
      const source = this.sources.getSectionSource(section);
      const label = formatSectionLabel(section, source);
      const tokens = attribution.estimate(measureText(text));
      return { kind, category: "systemPrompt", label, tokens, measured: false, content: text, source, toolName };
    });
    const toolItems = tools.map(({ name, description, parameters }): ContextItem => {
      const definition = { name, description, parameters };
      return {
        kind: "toolSchema",
        category: "systemTools",
        label: `${name} tool schema`,
        tokens: attribution.estimate(measureToolDefinition(definition)),
        measured: false,
        content: JSON.stringify(definition, undefined, 2),
        source: this.sources.getToolSource(name),
        toolName: name,
      };
    });
    return [...sectionItems, ...toolItems];
  }
}
