import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import { isProjectTrusted } from "../host/environment.ts";

export interface RegisteredTool {
  name: string;
  sourceInfo: { path: string; source: string; origin: string };
  /** pi 1.x only. */
  namespace?: { name: string };
  promptGuidelines?: string[];
}

interface NamedFile {
  name: string;
  path: string;
}

/** What pi has loaded, as plain data. */
export interface SourceRegistry {
  tools: RegisteredTool[];
  /** The extensions that registered a tool or a command. pi does not list the others. */
  extensions: RegisteredTool["sourceInfo"][];
  skills: NamedFile[];
  /** Each server with the file that defines it, in order of precedence. */
  mcpServers: NamedFile[];
  promptFiles: { path: string; text: string }[];
}

type McpHostApi = ExtensionAPI & { getMcpServers?: () => { name: string; extensionPath: string }[] };

/** Returns no element for a file that is missing or invalid, which pi reports itself. */
function parseOptionalFile<Element>(path: string, parse: (text: string) => Element[]): Element[] {
  try {
    return parse(readFileSync(path, "utf8"));
  } catch {
    return [];
  }
}

export function readSourceRegistry(pi: McpHostApi, ctx: ExtensionContext): SourceRegistry {
  const [tools, commands] = [pi.getAllTools(), pi.getCommands()];
  const directories = [...(isProjectTrusted(ctx) ? [join(ctx.cwd, ".pi")] : []), getAgentDir()];
  const getPaths = (fileName: string): string[] => directories.map((directory) => join(directory, fileName));
  return {
    tools,
    extensions: [...tools, ...commands.filter(({ source }) => source === "extension")]
      .map(({ sourceInfo }) => sourceInfo)
      .filter(({ source }) => source !== "builtin"),
    skills: commands
      .filter(({ source }) => source === "skill")
      .map(({ name, sourceInfo }) => ({ name: name.replace(/^skill:/, ""), path: sourceInfo.path })),
    mcpServers: [
      ...getPaths("mcp.json").flatMap((path) =>
        parseOptionalFile(path, (text) => Object.keys(JSON.parse(text).mcpServers).map((name) => ({ name, path }))),
      ),
      ...(pi.getMcpServers?.() ?? []).map(({ name, extensionPath }) => ({ name, path: extensionPath })),
    ],
    promptFiles: ["SYSTEM.md", "APPEND_SYSTEM.md"]
      .flatMap(getPaths)
      .flatMap((path) => parseOptionalFile(path, (text) => [{ path, text: text.trim() }])),
  };
}
