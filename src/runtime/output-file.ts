import { existsSync } from "node:fs";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { OWNER_ONLY_MODE, writeFileAtomic } from "../utils/atomic-write.ts";
import { sanitizeLine } from "../utils/format.ts";
import { isFile, resolveInputPath } from "../utils/paths.ts";
import type { Notifier } from "./notifier.ts";

/** Resolves a command's path argument, which can be quoted and can start with `@` or `~`. */
export const resolvePathArgument = (argument: string, cwd: string): string =>
  resolveInputPath(argument.replace(/^@?(["'])(.*)\1$/, "$2"), cwd);

/**
 * Writes the text from `renderText` to the absolute `path`, readable by its owner only, and notifies the user. An
 * existing file is replaced only after confirmation.
 */
export async function writeOutputFile(
  notifier: Notifier,
  ctx: ExtensionContext,
  path: string,
  renderText: () => string | Promise<string>,
): Promise<void> {
  const displayPath = sanitizeLine(path);
  if (existsSync(path)) {
    if (!isFile(path)) throw new Error(`cannot write ${path}: it is not a file`);
    if (!ctx.hasUI) throw new Error(`${path} exists, and print and JSON modes cannot ask before replacing it`);
    if (!(await ctx.ui.confirm("Replace this file?", displayPath)))
      return notifier.notify(ctx, `${displayPath} was not changed.`);
  }
  writeFileAtomic(path, `${await renderText()}\n`, OWNER_ONLY_MODE);
  notifier.notify(ctx, `Wrote ${displayPath}`);
}
