import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** File contents by relative path. */
export type FileContents = Record<string, string | Buffer>;

export interface TemporaryDirectory extends Disposable {
  path: string;
  remove(): void;
}

/** Creates missing directories. A file that starts with `#!` is executable. */
export function writeFiles(directory: string, files: FileContents): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: content.slice(0, 2).toString() === "#!" ? 0o755 : 0o644 });
  }
}

/** `path` contains no symlink, so that it equals the working directory that a subprocess reports. */
export function createTemporaryDirectory(files: FileContents = {}): TemporaryDirectory {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "keeper-")));
  writeFiles(path, files);
  // Unlike `mkdtempDisposableSync`, this retries, because a terminating subprocess can still create files.
  const remove = (): void => rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  return { path, remove, [Symbol.dispose]: remove };
}
