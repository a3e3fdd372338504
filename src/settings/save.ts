import { isUtf8 } from "node:buffer";
import { accessSync, constants, existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { OWNER_ONLY_MODE, writeFileAtomic } from "../utils/atomic-write.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import { updateSettingsDocument } from "./document.ts";
import { getLineNumber } from "./jsonc.ts";
import { readSettingsBytes } from "./store.ts";

const loadLockModule = createLazyImport(() => import("proper-lockfile"));

/** The retries last longer than `stale`, so that the lock of a process that crashed is taken over. */
const LOCK_OPTIONS = {
  realpath: false,
  stale: 5000,
  retries: { retries: 400, factor: 1, minTimeout: 15, randomize: true },
} as const;

function readUtf8Text(path: string): string {
  const bytes = readSettingsBytes(path);
  const text = bytes.toString();
  if (isUtf8(bytes)) return text;
  const lineNumber = getLineNumber(text, text.indexOf("\ufffd"));
  throw new Error(`line ${lineNumber} is not valid UTF-8, and a write would replace its bytes. Save the file as UTF-8`);
}

/** Sets `key` in the file at `path`, or removes it if `value` is null. On an error, the file is unchanged. */
export async function saveSetting(path: string, key: string, value: unknown): Promise<void> {
  const { lock } = await loadLockModule();
  const targetPath = existsSync(path) ? realpathSync(path) : path;
  mkdirSync(dirname(targetPath), { recursive: true });
  // `lock` retries after any error, so a read-only directory must be detected first.
  accessSync(dirname(targetPath), constants.W_OK);
  const releaseLock = await lock(targetPath, LOCK_OPTIONS);
  try {
    const exists = existsSync(targetPath);
    const text = exists ? readUtf8Text(targetPath) : "";
    const updatedText = updateSettingsDocument(text, key, value);
    if (updatedText !== text)
      writeFileAtomic(targetPath, updatedText, exists ? statSync(targetPath).mode : OWNER_ONLY_MODE);
  } finally {
    await releaseLock();
  }
}
