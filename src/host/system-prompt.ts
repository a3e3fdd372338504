import { LEGACY_CONTEXT_FILE_PATTERN, LEGACY_PROMPT_SUFFIX_PATTERN } from "./legacy/conventions.ts";

export interface PromptSection {
  kind: "systemPrompt" | "contextFile" | "skillList" | "promptAddition";
  text: string;
  /** The file that the section was loaded from: a context file, a prompt file or a skill. */
  path?: string;
  /** The name of a skill, or of an extension's section. */
  name?: string;
  /** The tool, or the namespace of tools, that the section describes. */
  toolName?: string;
  namespace?: string;
}

/** Text that pi inserts into the system prompt with no delimiter that identifies its origin. */
export interface PromptInputs {
  /** `SYSTEM.md` and `APPEND_SYSTEM.md`. */
  files: readonly { path: string; text: string }[];
  tools: readonly { name: string; promptGuidelines?: readonly string[] }[];
}

const CONTEXT_FILE_PATTERN = /<project_instructions path="(?<path>[^\n]*)">\n.*?\n<\/project_instructions>/gs;
const SKILL_PATTERN =
  /^ *<skill>\s*<name>(?<name>[^<]*)<\/name>[^<]*<description>[^<]*<\/description>\s*<location>(?<path>[^<]*)<\/location>\s*<\/skill>\n/gm;
const SKILL_LIST_PATTERN = /(?:<skills>\n)?The following skills provide.*?<\/available_skills>(?:\n<\/skills>)?/gs;
const CODEMODE_DECLARATION_PATTERN =
  /^### `(?<toolName>[^`\n]+)`.*?(?=^### `|^- mcp__|^Namespaces of tools|^Tools scripts can call|^<\/codemode>)/gms;
const MCP_NAMESPACE_PATTERN = /^- (?<namespace>mcp__\w+).*\n/gm;
/** Text before pi's preamble, except the line that pi itself prepends under Anthropic OAuth. */
const PROMPT_PREFIX_PATTERN =
  /(?<=^|^You are Claude Code[^\n]*\n)(?!You are Claude Code).+?(?=You are an? (?:expert )?coding assistant (?:operating|running) inside pi)/gs;
const PROMPT_SUFFIX_PATTERN = /(?<=\n<\/cwd>).+$/s;
/** What pi 1.x appends when it changes its own sections or the tools in the middle of a conversation. */
const HOST_UPDATE_PATTERN =
  /^<(tools|rules|docs|addendum|project_context|model|cwd)>\n.*?^<\/\1>|^(?:(?:Updated|Removed) system prompt section|This is an incremental tools update|The following tools are no longer available)[^\n]*(?:\n[^\n]+)*/gms;
const NAMED_SECTION_PATTERN = /^<(?<name>[a-z][a-z0-9_-]*)>\n.*?^<\/\k<name>>/gms;

const XML_ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const unescapeXml = (text: string): string => text.replace(/&(\w+);/g, (entity, name) => XML_ENTITIES[name] ?? entity);

/** Splits `prompt` into sections that together contain all of its text. pi's base prompt is first. */
export function splitSystemPrompt(prompt: string, { files, tools }: PromptInputs): PromptSection[] {
  const sections: PromptSection[] = [];
  /** Moves the matches of `patterns` to `sections`, and returns the rest of `text`. Named groups become members. */
  const extract = (text: string, kind: PromptSection["kind"], ...patterns: RegExp[]): string =>
    patterns.reduce((remainingText, pattern) => {
      for (const match of remainingText.matchAll(pattern)) sections.push({ kind, text: match[0], ...match.groups });
      return remainingText.replace(pattern, "");
    }, text);

  // Files are extracted first, because their text can match any other pattern.
  let base = extract(prompt, "contextFile", CONTEXT_FILE_PATTERN, LEGACY_CONTEXT_FILE_PATTERN);
  for (const { path, text } of files) {
    if (!base.includes(text)) continue;
    base = base.replace(text, "");
    sections.push({ kind: "contextFile", text, path });
  }
  base = extract(base, "skillList", SKILL_PATTERN, SKILL_LIST_PATTERN);
  for (const section of sections) if (section.kind === "skillList") section.path &&= unescapeXml(section.path);

  for (const { name, promptGuidelines = [] } of tools) {
    const snippet = base.includes(`\n- ${name}: `) && new RegExp(`^- ${RegExp.escape(name)}: .*\n`, "m").exec(base);
    const guidelines = promptGuidelines.map((guideline) => `- ${guideline.trim()}\n`);
    const lines = [...new Set([...(snippet || []), ...guidelines])].filter((line) => base.includes(line));
    for (const line of lines) base = base.replace(line, "");
    sections.push({ kind: "promptAddition", text: lines.join(""), toolName: name });
  }

  let suffix = PROMPT_SUFFIX_PATTERN.exec(base)?.[0] ?? "";
  base = base.slice(0, base.length - suffix.length);
  base += suffix.match(HOST_UPDATE_PATTERN)?.join("\n") ?? "";
  suffix = suffix
    .replace(HOST_UPDATE_PATTERN, "")
    .replace(/^<(codemode|mcp_servers)>\n.*?^<\/\1>/gms, (section) =>
      extract(section, "promptAddition", CODEMODE_DECLARATION_PATTERN, MCP_NAMESPACE_PATTERN),
    );
  suffix = extract(suffix, "promptAddition", NAMED_SECTION_PATTERN);
  sections.push({ kind: "promptAddition", text: suffix });
  base = extract(base, "promptAddition", PROMPT_PREFIX_PATTERN, LEGACY_PROMPT_SUFFIX_PATTERN);
  return [{ kind: "systemPrompt" as const, text: base }, ...sections].filter(({ text }) => text.trim());
}
