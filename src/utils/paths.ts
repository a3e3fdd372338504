import { type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";

const EXECUTABLE_MODE_MASK = 0o111;

export const expandHomeDirectory = (path: string): string => path.replace(/^~(?=$|[\\/])/, homedir);

/** Resolves `path` as pi's tools do: a leading `@` is removed and `~` is expanded. */
export const resolveInputPath = (path: string, cwd: string): string =>
  resolve(cwd, expandHomeDirectory(path.replace(/^@/, "")));

function getFileStats(path: string): Stats | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? stats : undefined;
  } catch {
    // `path` is invalid, or one of its ancestors is a file or an unreadable directory.
    return undefined;
  }
}

export const isFile = (path: string): boolean => getFileStats(path) !== undefined;

function isExecutableFile(path: string): boolean {
  const stats = getFileStats(path);
  return Boolean(stats && (process.platform === "win32" || stats.mode & EXECUTABLE_MODE_MASK));
}

/** Searches `searchPath` for `fileName`. Relative entries are skipped, because the project could supply the program. */
export const findExecutable = (fileName: string, searchPath: string = process.env.PATH ?? ""): string | undefined =>
  searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .map((directory) => join(directory, fileName))
    .find(isExecutableFile);
