import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TUI } from "@mariozechner/pi-tui";
import { suspendTui } from "../host/tui.ts";
import { OWNER_ONLY_MODE } from "../utils/atomic-write.ts";

const IS_WINDOWS = process.platform === "win32";
const COMMAND_NOT_FOUND_EXIT_CODE = 127;

/** Opens an owner-only copy of `text` in `editor`, and suspends pi's TUI until that exits. */
export async function viewInEditor(
  text: string,
  tui: TUI,
  editor: string = IS_WINDOWS ? "notepad" : "vi",
): Promise<string> {
  await using directory = await mkdtempDisposable(join(tmpdir(), "pi-context-"));
  const file = join(directory.path, "context.md");
  await writeFile(file, text, { mode: OWNER_ONLY_MODE });
  suspendTui(tui);
  // `editor` is a shell command, as in git. The path is passed in a variable, so that the shell does not parse it.
  const command = `${editor} ${IS_WINDOWS ? '"%PI_CONTEXT_FILE%"' : '"$PI_CONTEXT_FILE"'}`;
  const child = spawn(command, { shell: true, stdio: "inherit", env: { ...process.env, PI_CONTEXT_FILE: file } });
  const [exitCode] = await once(child, "exit").finally(() => {
    tui.start();
    tui.requestRender(true);
  });
  if (exitCode === COMMAND_NOT_FOUND_EXIT_CODE) return `Editor "${editor}" was not found. Set VISUAL or EDITOR.`;
  return exitCode === 0
    ? "The editor had a copy; any edits were discarded."
    : `${editor} exited with code ${exitCode}.`;
}
