import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { formatCount, getErrorMessage } from "../utils/format.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import { resolveSettings } from "./fields.ts";
import type { Settings } from "./schema.ts";
import type { SettingsScope } from "./values.ts";

const loadDocumentModule = createLazyImport(() => import("./document.ts"));

const FILE_NAME = "context-keeper.json";
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_WARNINGS_PER_FILE = 10;

export interface SettingsFile {
  path: string;
  scope: SettingsScope;
}

export interface LoadedSettings {
  settings: Settings;
  /** The file that sets each key. Keys that no file sets are absent. */
  sources: ReadonlyMap<string, SettingsFile>;
  warnings: string[];
}

export const getUserSettingsFile = (agentDirectory: string): SettingsFile => ({
  path: join(agentDirectory, FILE_NAME),
  scope: "user",
});
export const getProjectSettingsFile = (cwd: string): SettingsFile => ({
  path: join(cwd, ".pi", FILE_NAME),
  scope: "project",
});

export function readSettingsBytes(path: string): Buffer {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a regular file");
  if (stats.size > MAX_FILE_BYTES) throw new Error(`it has ${formatCount(stats.size)} bytes, and the limit is 1 MB`);
  return readFileSync(path);
}

/** Later files override earlier ones. The parser is loaded only if a file exists. */
export async function loadSettings(files: readonly SettingsFile[]): Promise<LoadedSettings> {
  const values = new Map<string, unknown>();
  const sources = new Map<string, SettingsFile>();
  const warnings: string[] = [];
  for (const file of files.filter(({ path }) => existsSync(path))) {
    try {
      const { parseSettingsDocument } = await loadDocumentModule();
      const document = parseSettingsDocument(readSettingsBytes(file.path).toString(), file.scope);
      for (const [key, value] of document.values) {
        values.set(key, value);
        sources.set(key, file);
      }
      warnings.push(...document.warnings.slice(0, MAX_WARNINGS_PER_FILE).map((warning) => `${file.path}: ${warning}`));
    } catch (error) {
      warnings.push(`${file.path}: ${getErrorMessage(error)}. The file is ignored.`);
    }
  }
  return { settings: resolveSettings(values), sources, warnings };
}
