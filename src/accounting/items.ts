import { basename, dirname, relative } from "node:path";
import type { PromptSection } from "../host/system-prompt.ts";
import { getCallPath } from "../session/tool-calls.ts";
import { resolveInputPath } from "../utils/paths.ts";
import { getPartText, type MessagePart, type PartKind, type TokenCount } from "./parts.ts";
import type { ItemSource } from "./sources.ts";

export type ItemCategory = "systemPrompt" | "systemTools" | "tools" | "skills" | "messages" | "other";

/** One row of the breakdown. */
export interface ContextItem extends TokenCount {
  kind: PartKind | PromptSection["kind"] | "toolSchema" | "injected" | "unattributed";
  category: ItemCategory;
  label: string;
  /** A part of the conversation, or the text of any other item. */
  content: MessagePart | string;
  source: ItemSource;
  /** Set on a tool's definition, its text in the system prompt, its calls and its results. */
  toolName?: string;
  /** Set if another extension removed the part from the request, or changed it. */
  altered?: "removed" | "changed";
}

export const getItemPart = ({ content }: ContextItem): MessagePart | undefined =>
  typeof content === "string" ? undefined : content;

export const getItemText = ({ content }: ContextItem): string =>
  typeof content === "string" ? content : getPartText(content);

/** Whether the item is in the system prompt or the tool definitions, and so in every request. */
export const isPrefixItem = ({ category }: ContextItem): boolean =>
  category === "systemPrompt" || category === "systemTools";

const SKILL_PATH_PATTERN =
  /(?:^|\/)(?:\.agents\/skills|\.pi\/(?:agent\/(?:.+\/)?)?skills)\/([^/]+)|(?:^|\/)skills\/([^/]+)\/SKILL\.md$/;

/** Returns a function that names the skill that a path, as typed, belongs to. pi loaded the skills at `skillPaths`. */
export function createSkillPathResolver(
  cwd: string,
  skillPaths: readonly string[],
): (path: string) => string | undefined {
  const namesByPath = new Map<string, string | undefined>();
  const findSkillName = (path: string): string | undefined => {
    const file = resolveInputPath(path, cwd);
    const isInSkillDirectory = (skillPath: string): boolean =>
      basename(skillPath) === "SKILL.md" &&
      dirname(skillPath) !== cwd &&
      !relative(dirname(skillPath), file).startsWith("..");
    const loadedPath = skillPaths.find((skillPath) => skillPath === file || isInSkillDirectory(skillPath));
    if (loadedPath) return basename(basename(loadedPath) === "SKILL.md" ? dirname(loadedPath) : loadedPath, ".md");
    const [, nameInSkillsDirectory, nameOfSkillFile] = SKILL_PATH_PATTERN.exec(file.replaceAll("\\", "/")) ?? [];
    return nameInSkillsDirectory ?? nameOfSkillFile;
  };
  return (path) => namesByPath.getOrInsertComputed(path, findSkillName);
}

/** Returns a function that names the skill that a part reads or invokes. */
export function createSkillResolver(
  cwd: string,
  skillPaths: readonly string[],
): (part: MessagePart) => string | undefined {
  const findSkillName = createSkillPathResolver(cwd, skillPaths);
  return (part) => {
    if (part.kind === "user") return /^skill (.*)/.exec(part.label)?.[1];
    const path = part.call?.name === "read" ? getCallPath(part.call) : undefined;
    return path === undefined ? undefined : findSkillName(path);
  };
}
