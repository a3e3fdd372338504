import { closeSync, constants, openSync, writeSync } from "node:fs";
import type { RunMode } from "../host/environment.ts";
import { sanitizeLine } from "../utils/format.ts";

type Env = NodeJS.ProcessEnv;

export const BELL = "\x07";
/** BEL also terminates a sequence, but a terminal that does not support the sequence might ring. */
const STRING_TERMINATOR = "\x1b\\";

/** Why a desktop popup cannot reach the user, if `env` shows that. */
export function getDesktopUnavailableReason(env: Env, platform: NodeJS.Platform): string | undefined {
  if (env.SSH_CONNECTION || env.SSH_CLIENT || env.SSH_TTY) return "over SSH";
  const hasDesktop = env.DISPLAY || env.WAYLAND_DISPLAY || env.DBUS_SESSION_BUS_ADDRESS || env.WSL_DISTRO_NAME;
  return hasDesktop || platform === "darwin" || platform === "win32" ? undefined : "no desktop";
}

/** Selects one protocol, because a terminal that supports several would show a notification for each. */
function createOscSequences(title: string, body: string, id: string, env: Env): string[] {
  const terminal = `${env.TERM} ${env.TERM_PROGRAM}`;
  if (env.KITTY_WINDOW_ID || /kitty|vscode/.test(terminal))
    return [`\x1b]99;i=${id}:d=0;${title}${STRING_TERMINATOR}`, `\x1b]99;i=${id}:p=body;${body}${STRING_TERMINATOR}`];
  if (env.WT_SESSION || /foot|rxvt|ghostty|wezterm/i.test(terminal))
    return [`\x1b]777;notify;${title};${body}${STRING_TERMINATOR}`];
  return [`\x1b]9;${title}. ${body}${STRING_TERMINATOR}`];
}

/** Encodes `popup` as a terminal notification. With OSC 99, it replaces the previous one of `popup.group`. */
export function formatNotificationSequence(popup: { title: string; body: string; group: string }, env: Env): string {
  const sanitizeField = (text: string): string => sanitizeLine(text).replaceAll(";", ",");
  const sequences = createOscSequences(
    sanitizeField(popup.title),
    sanitizeField(popup.body),
    popup.group.replace(/[^\w-]/g, ""),
    env,
  );
  // Over SSH from inside tmux, only TERM identifies tmux. GNU screen sets the same TERM, and STY.
  const isInTmux = env.TMUX || (/^(tmux|screen)/.test(env.TERM ?? "") && !env.STY);
  if (!isInTmux) return sequences.join("");
  return sequences
    .map((sequence) => `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}${STRING_TERMINATOR}`)
    .join("");
}

export interface TerminalWriter extends Disposable {
  /** Set if a subprocess can inherit the terminal. */
  fd?: number;
  write(text: string): void;
}

/** Opens the controlling terminal, if any. Outside the TUI, stdout is reserved for pi's output. */
export function openTerminal(mode: RunMode): TerminalWriter | undefined {
  if (mode === "tui" || process.platform === "win32") {
    const stream = mode === "tui" ? process.stdout : process.stderr;
    return stream.isTTY ? { write: (text) => void stream.write(text), [Symbol.dispose]: () => {} } : undefined;
  }
  try {
    // Non-blocking: a stalled connection must not stall pi.
    const fd = openSync("/dev/tty", constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
    return { fd, write: (text) => void writeSync(fd, text), [Symbol.dispose]: () => closeSync(fd) };
  } catch {
    return undefined;
  }
}
