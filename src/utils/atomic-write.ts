import { randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { getErrorMessage } from "./format.ts";

export const OWNER_ONLY_MODE = 0o600;

/** The system's description of `error`, without the name of the temporary file. */
const describeSystemError = (error: unknown): string =>
  getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? getErrorMessage(error);

/** Replaces the file at `path` completely or not at all. A symlink is followed, and a read-only file is refused. */
export function writeFileAtomic(path: string, text: string, mode: number): void {
  const exists = existsSync(path);
  const targetPath = exists ? realpathSync(path) : path;
  const temporaryPath = join(dirname(targetPath), `.${randomUUID()}.tmp`);
  try {
    // A rename needs only the directory's permission.
    if (exists) accessSync(targetPath, constants.W_OK);
    writeFileSync(temporaryPath, text, { mode, flag: "wx" });
    renameSync(temporaryPath, targetPath);
  } catch (error) {
    if (existsSync(temporaryPath)) rmSync(temporaryPath);
    throw new Error(`cannot write ${path}: ${describeSystemError(error)}`, { cause: error });
  }
}
