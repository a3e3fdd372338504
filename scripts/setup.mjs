// Installs the missing dependencies of the tests and the demo. It runs before any is installed, so it imports none.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** @typedef {Record<string, { version?: string, optional?: boolean }>} Packages Keyed by directory. */

const ROOT = join(import.meta.dirname, "..");
const PROJECTS = [".", "test/hosts/current"];

/** @type {(lockFile: string) => Packages} */
const readPackages = (lockFile) => JSON.parse(readFileSync(lockFile, "utf8")).packages;

/**
 * @param {string} project
 * @returns {boolean} Whether its node_modules matches its lock file.
 */
function isUpToDate(project) {
  // npm writes this last, so an interrupted install has none.
  const installedLockFile = join(project, "node_modules/.package-lock.json");
  if (!existsSync(installedLockFile)) return false;
  const installed = readPackages(installedLockFile);
  return Object.entries(readPackages(join(project, "package-lock.json"))).every(
    ([directory, { version, optional }]) => {
      const installedPackage = installed[directory];
      if (!installedPackage) return directory === "" || optional;
      return installedPackage.version === version && existsSync(join(project, directory));
    },
  );
}

for (const name of PROJECTS) {
  const cwd = join(ROOT, name);
  if (isUpToDate(cwd)) continue;
  console.log(`Installing ${join(name, "node_modules")}`);
  // Uses a shell, because npm is a batch file on Windows.
  const { status } = spawnSync("npm ci --include=dev --no-audit --no-fund --loglevel=error", {
    cwd,
    shell: true,
    stdio: "inherit",
  });
  if (status !== 0) process.exit(status ?? 1);
}
