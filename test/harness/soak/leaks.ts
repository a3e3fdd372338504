import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { RpcClient } from "../rpc.ts";

const FOREIGN_FILE_PATTERNS: readonly RegExp[] = [
  // Written by the soak.
  /^(project\/(src|test)\/|bin\/|soak\/|no-sound\.conf$)/,
  // Written by pi and its TypeScript loader.
  /^(agent\/sessions\/|agent\/[^/]+\.json$|tmp\/(jiti|node-compile-cache)\/)/,
  // Written by any PulseAudio client.
  /^\.config\/pulse\/cookie$/,
];

/** The command lines of pi's descendants. They are identified by HOME, because a detached process is reparented. */
export function findLeakedProcesses({ root, pid }: RpcClient): string[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && Number(name) !== pid)
    .flatMap((name) => {
      const readFields = (file: string): string[] => readFileSync(`/proc/${name}/${file}`, "utf8").split("\0");
      try {
        return readFields("environ").includes(`HOME=${root}`) ? readFields("cmdline").join(" ") : [];
      } catch {
        // The process has exited, or belongs to another user.
        return [];
      }
    });
}

/** The files that the extension has left under `root`, which includes the temporary directory. */
export const findLeakedFiles = ({ root }: RpcClient): string[] =>
  readdirSync(root, { recursive: true, withFileTypes: true })
    .map((entry) => ({ entry, path: relative(root, join(entry.parentPath, entry.name)) }))
    .filter(({ entry, path }) => !entry.isDirectory() || path.startsWith("tmp/context-keeper"))
    .map(({ path }) => path)
    .filter((path) => !FOREIGN_FILE_PATTERNS.some((pattern) => pattern.test(path)));
