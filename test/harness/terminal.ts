import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "./hosts.ts";
import { createTestEnvironment, type TestEnvironment, type TestEnvironmentOptions } from "./test-environment.ts";
import { waitUntil } from "./wait.ts";

export interface TerminalOptions extends TestEnvironmentOptions {
  columns?: number;
  rows?: number;
  /** Lines for tmux's configuration. */
  tmuxOptions?: string[];
}

export interface TerminalClient extends TestEnvironment {
  /** Runs a command of this pi's private tmux server. */
  tmux(...args: string[]): string;
  captureScreen(options?: { colors: boolean }): string;
  /** Resolves to the screen once it shows `expected`. */
  waitForText(expected: string | RegExp): Promise<string>;
  /** Resolves to the screen once it no longer shows `unexpected`. */
  waitForTextRemoved(unexpected: string): Promise<string>;
  /** tmux key names, such as `Enter` or `C-d`. */
  press(...keys: string[]): void;
  /** Pastes a line, so that autocompletion does not alter it, and sends it. */
  submit(line: string): void;
  stop(): Promise<void>;
}

const FOOTER_PATTERN = /[%?]\/[\d.]+[kM]?/;

/** Starts pi's interactive mode in a private tmux server. */
export const startTerminal = async (host: Host, options: TerminalOptions = {}): Promise<TerminalClient> =>
  connectTerminal(await createTestEnvironment(host, options), options);

/** Like `startTerminal`, in an existing `environment`. */
export async function connectTerminal(
  environment: TestEnvironment,
  options: TerminalOptions = {},
): Promise<TerminalClient> {
  const configPath = join(environment.root, "tmux.conf");
  const settings = ["set -g status off", "set -s escape-time 0", "set -s set-clipboard on", "set -g remain-on-exit on"];
  writeFileSync(configPath, [...settings, ...(options.tmuxOptions ?? [])].join("\n"));
  const tmux = (...args: string[]): string =>
    execFileSync("tmux", ["-u", "-S", join(environment.root, "tmux"), "-f", configPath, ...args], {
      env: environment.env,
      encoding: "utf8",
    });
  const captureScreen: TerminalClient["captureScreen"] = (captureOptions) =>
    tmux("capture-pane", "-p", ...(captureOptions?.colors ? ["-e"] : []));
  function waitForScreen(isReady: (screen: string) => boolean, description: string): Promise<string> {
    let previousScreen = "";
    return waitUntil(
      () => {
        // A capture can contain a partial frame, so the screen must be equal in two consecutive captures.
        const screen = captureScreen();
        const isStable = screen === previousScreen;
        previousScreen = screen;
        return isStable && isReady(screen) ? screen : "";
      },
      () => `${description}:\n${captureScreen()}`,
      { intervalMs: 25 },
    );
  }
  const sizeArguments = ["-x", String(options.columns ?? 80), "-y", String(options.rows ?? 24)];
  const pid = Number(
    tmux(
      "new-session",
      "-d",
      "-P",
      "-F",
      "#{pane_pid}",
      ...sizeArguments,
      "-c",
      environment.cwd,
      ...environment.command,
    ),
  );

  const pi: TerminalClient = {
    ...environment,
    tmux,
    captureScreen,
    waitForText: (expected) =>
      waitForScreen(
        (screen) => (typeof expected === "string" ? screen.includes(expected) : expected.test(screen)),
        `${expected}`,
      ),
    waitForTextRemoved: (unexpected) =>
      waitForScreen((screen) => !screen.includes(unexpected), `the removal of ${unexpected}`),
    press: (...keys) => void tmux("send-keys", ...keys),
    submit(line) {
      tmux("send-keys", "-l", `\x1b[200~${line}\x1b[201~`);
      pi.press("Enter");
    },
    async stop() {
      if (tmux("display", "-p", "#{pane_dead}").trim() === "0") process.kill(pid, "SIGKILL");
      tmux("kill-server");
      environment.remove();
    },
  };
  // pi 0.73 renders the footer while extensions are starting, and discards input until it has set the title.
  const hasTitle = (): boolean => tmux("display", "-p", "#{pane_title}").startsWith("π");
  await waitForScreen((screen) => FOOTER_PATTERN.test(screen) && hasTitle(), "pi to accept input").catch(
    async (error: unknown) => {
      await pi.stop();
      throw error;
    },
  );
  return pi;
}
