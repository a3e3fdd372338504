// Captures screenshots of the overlay (real pi in xterm) and of an alert (dunst).
// npm run generate:screenshots -- [--theme light] [--out DIRECTORY]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { findExecutable } from "../src/utils/paths.ts";
import { createDemoEnvironment } from "../test/harness/demo-environment.ts";
import { DESKTOP_PROGRAMS, type DesktopFixture, startDesktop } from "../test/harness/desktop.ts";
import { CURRENT_HOST, REPOSITORY_ROOT } from "../test/harness/hosts.ts";
import { connectTerminal, type TerminalClient } from "../test/harness/terminal.ts";
import { waitUntil } from "../test/harness/wait.ts";

/** At this width the overlay spans the terminal, so none of the conversation is visible beside it. */
const [COLUMNS, ROWS] = [80, 24];
const THEME_COLORS = { dark: ["#16181d", "#d8dce3"], light: ["#ffffff", "#1f2328"] } as const;
/** xterm does not signal when it has painted a frame. */
const PAINT_DELAY_MS = 1000;

const { values } = parseArgs({
  options: {
    theme: { type: "string", default: "dark" },
    out: { type: "string", default: join(REPOSITORY_ROOT, "assets") },
  },
});
const theme = values.theme === "light" ? "light" : "dark";
const missingPrograms = [...DESKTOP_PROGRAMS, "tmux", "xterm", "import", "mogrify"].filter(
  (name) => !findExecutable(name),
);
if (missingPrograms.length > 0) {
  console.error(`Screenshots need ${missingPrograms.join(", ")}.`);
  process.exit(2);
}

/** `writeImage` writes the file, which is then compressed and stripped of timestamps. */
async function saveImage(name: string, writeImage: (file: string) => unknown): Promise<void> {
  const file = join(values.out, name);
  await writeImage(file);
  execFileSync("mogrify", ["-strip", "+dither", "-colors", "255", "-define", "png:compression-level=9", file]);
  console.log(file);
}

async function captureOverlay(pi: TerminalClient, desktop: DesktopFixture): Promise<void> {
  const env = { ...pi.env, ...desktop.env };
  const [background, foreground] = THEME_COLORS[theme];
  const styleArguments = [
    "-fa",
    "DejaVu Sans Mono",
    "-fs",
    "14",
    "-bg",
    background,
    "-fg",
    foreground,
    "-b",
    "14",
    "-bw",
    "0",
  ];
  const attachCommand = ["tmux", "-u", "-T", "RGB", "-S", join(pi.root, "tmux"), "attach"];
  const xterm = spawn("xterm", [...styleArguments, "-geometry", `${COLUMNS}x${ROWS}`, "-e", ...attachCommand], {
    env,
    stdio: "ignore",
  });
  const exitPromise = once(xterm, "exit");
  const writeImage = async (file: string): Promise<void> => {
    await sleep(PAINT_DELAY_MS);
    execFileSync("import", ["-window", "root", "-trim", "+repage", file], { env });
  };
  try {
    await waitUntil(
      () => pi.tmux("list-clients"),
      () => "xterm",
    );
    pi.submit("/context");
    await pi.waitForText("/context-prune frees");
    await saveImage("overlay.png", writeImage);
    pi.press(...Array<string>(5).fill("Tab"));
    await pi.waitForText("d prune");
    await saveImage("top.png", writeImage);
  } finally {
    xterm.kill();
    await exitPromise;
  }
}

mkdirSync(values.out, { recursive: true });
const desktop = await startDesktop("1600x1000");
try {
  const environment = await createDemoEnvironment(CURRENT_HOST, {
    settings: { theme, quietStartup: true },
    extensionSettings: {
      compression: { engine: "builtin" },
      alerts: { sound: false },
      compaction: { budgetTokens: "150k" },
    },
    env: { ...desktop.env, COLORTERM: "truecolor" },
  });
  const pi = await connectTerminal(environment, {
    columns: COLUMNS,
    rows: ROWS,
    tmuxOptions: ["set -g extended-keys on"],
  });
  try {
    pi.submit("/name checkout rules");
    await pi.waitForText("checkout rules");
    pi.submit("Now the next module, please.");
    await saveImage("popup.png", desktop.screenshot);
    await desktop.dismiss();
    await pi.waitForText(/Took .*Done\. The/s);
    await pi.waitForTextRemoved("Working");
    await captureOverlay(pi, desktop);
  } finally {
    await pi.stop();
  }
} finally {
  await desktop.stop();
}
