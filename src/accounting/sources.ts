import { basename, dirname, extname } from "node:path";
import type { PromptSection } from "../host/system-prompt.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import { formatPath } from "../session/tool-calls.ts";
import type { RegisteredTool, SourceRegistry } from "./source-registry.ts";

/** What put an item into the context. Two sources are the same if `kind` and `name` are equal. */
export interface ItemSource {
  /** "conversation" is the user's messages, the model's replies and thinking, and summaries of them. */
  kind: "mcpServer" | "extension" | "skill" | "file" | "pi" | "conversation" | "unknown";
  name: string;
  /** The file or setting that adds or removes the source, if it is known. */
  controlledBy?: string;
}

export const CONVERSATION_SOURCE: ItemSource = { kind: "conversation", name: "conversation" };
export const UNKNOWN_SOURCE: ItemSource = { kind: "unknown", name: "unknown" };
/** pi does not report which extension changed the prompt or the request. */
export const UNIDENTIFIED_EXTENSION_SOURCE: ItemSource = { kind: "extension", name: "(unidentified)" };
const PI_SOURCE: ItemSource = { kind: "pi", name: "pi" };

const SOURCE_PREFIXES: Partial<Record<ItemSource["kind"], string>> = {
  mcpServer: "MCP server ",
  extension: "extension ",
  skill: "skill ",
  file: "file ",
};

/** Such as "MCP server docs", "skill pdf" or "pi". Unique for each source. Not sanitized. */
export const formatSource = ({ kind, name }: ItemSource): string => `${SOURCE_PREFIXES[kind] ?? ""}${name}`;

const BUILTIN_TOOL_NAMES = new Set(["read", "bash", "powershell", "edit", "write", "grep", "find", "ls"]);
const BUILTIN_SECTION_OWNERS: Readonly<Record<string, string>> = { codemode: "codemode", mcp_servers: "mcp" };
const MCP_NAME_PATTERN = /^mcp__(.+?)(?:__|$)/;
const GENERIC_PATH_SEGMENT_PATTERN = /^(?:index|main|extensions?|src|dist|lib|build)$/;

const createBuiltinExtensionSource = (name: string): ItemSource => ({
  kind: "extension",
  name,
  controlledBy: `"-builtin:${name}" in the extensions setting`,
});

/** The last segment of `path` that identifies it: `/a/todo/src/index.ts` gives `todo`. */
function getExtensionName(path: string): string {
  const name = basename(path, extname(path));
  return GENERIC_PATH_SEGMENT_PATTERN.test(name) ? getExtensionName(`${dirname(path)}.ts`) : name;
}

function createExtensionSource({ path, source, origin }: RegisteredTool["sourceInfo"]): ItemSource {
  if (path.startsWith("builtin:")) return createBuiltinExtensionSource(path.slice("builtin:".length));
  if (path.startsWith("<")) return { kind: "extension", name: path.slice(1, -1) };
  const packageName = /^npm:(@?[^@]+)/.exec(source)?.[1];
  const isInstalledPackage = origin === "package" && /^(?:npm|git|https?|ssh):/.test(source);
  return {
    kind: "extension",
    name: packageName ?? getExtensionName(path),
    controlledBy: isInstalledPackage ? `"${source}" in the packages setting` : path,
  };
}

/** Maps tools, prompt sections and extension messages to their sources. */
export class SourceResolver {
  private readonly registry: SourceRegistry;
  private readonly cwd: string;
  private readonly toolsByName: Map<string, RegisteredTool>;
  private readonly toolSources = new Map<string, ItemSource>();

  constructor(registry: SourceRegistry, cwd: string) {
    this.registry = registry;
    this.cwd = cwd;
    this.toolsByName = new Map(registry.tools.map((tool) => [tool.name, tool]));
  }

  /** Also resolves a tool that is in the history but no longer registered. */
  getToolSource(toolName: string): ItemSource {
    return this.toolSources.getOrInsertComputed(toolName, () => {
      const tool = this.toolsByName.get(toolName);
      const namespace = tool?.namespace?.name ?? MCP_NAME_PATTERN.exec(toolName)?.[0].replace(/__$/, "");
      if (namespace?.startsWith("mcp__")) return this.getMcpSource(namespace);
      // On pi 0.73 this extension wraps the built-in bash tool, whose definition is still pi's.
      const ownPath = this.toolsByName.get(RECALL_TOOL_NAME)?.sourceInfo.path;
      const isBuiltin = !tool || /^<?builtin:/.test(tool.sourceInfo.path) || tool.sourceInfo.path === ownPath;
      if (isBuiltin && BUILTIN_TOOL_NAMES.has(toolName)) return PI_SOURCE;
      return tool ? createExtensionSource(tool.sourceInfo) : UNIDENTIFIED_EXTENSION_SOURCE;
    });
  }

  getSectionSource({ kind, name, path, toolName, namespace }: PromptSection): ItemSource {
    if (toolName) return this.getToolSource(toolName);
    if (namespace) return this.getMcpSource(namespace);
    if (path && name) return { kind: "skill", name, controlledBy: path };
    if (path) return { kind: "file", name: formatPath(path, this.cwd), controlledBy: path };
    if (!name) return kind === "promptAddition" ? UNIDENTIFIED_EXTENSION_SOURCE : PI_SOURCE;
    return Object.hasOwn(BUILTIN_SECTION_OWNERS, name)
      ? createBuiltinExtensionSource(BUILTIN_SECTION_OWNERS[name] as string)
      : this.findExtensionSource(name);
  }

  /** `name` is the skill's name or that of its directory, which can differ. */
  getSkillSource(name: string): ItemSource {
    const { skills } = this.registry;
    const skill =
      skills.find((skill) => skill.name === name) ?? skills.find(({ path }) => basename(dirname(path)) === name);
    return { kind: "skill", name: skill?.name ?? name, controlledBy: skill?.path };
  }

  /** pi records no owner for a prompt section or a custom message, but extensions usually name them after themselves. */
  findExtensionSource(identifier: string): ItemSource {
    const normalizeName = (name: string): string => `${name.replace(/^(@.*\/)?(pi-)?/, "")}-`.replace(/[\W_]+/g, "-");
    const owner = this.registry.extensions
      .map(createExtensionSource)
      .find(({ name }) => normalizeName(identifier).startsWith(normalizeName(name)));
    return owner ?? { kind: "extension", name: identifier };
  }

  private getMcpSource(namespace: string): ItemSource {
    const identifier = namespace.slice("mcp__".length);
    const server = this.registry.mcpServers.find(({ name }) => name.replaceAll("-", "_") === identifier);
    return { kind: "mcpServer", name: server?.name ?? identifier, controlledBy: server?.path ?? "/mcp" };
  }
}
