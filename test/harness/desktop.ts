import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { withServers } from "./servers.ts";
import { waitUntil } from "./wait.ts";

export const DESKTOP_PROGRAMS: string[] = [
  "Xvfb",
  "dbus-daemon",
  "dbus-monitor",
  "dunst",
  "dunstctl",
  "busctl",
  "notify-send",
];

export interface Popup {
  app: string;
  title: string;
  body: string;
}

export interface DesktopFixture {
  /** Connects a process to this desktop. */
  env: { DISPLAY: string; DBUS_SESSION_BUS_ADDRESS: string };
  pids: { xvfb: number; bus: number; dunst: number };
  /** Every popup that was sent over the bus, oldest first, whether or not it has been replaced since. */
  getPopups(): Popup[];
  /** Resolves to `getPopups()` once there are `count`. */
  waitForPopups(count: number): Promise<Popup[]>;
  /** Closes what dunst has on screen, and resolves to those popups. */
  dismiss(): Promise<Popup[]>;
  /** Writes a PNG, once a popup is on screen. Needs ImageMagick. */
  screenshot(file: string): Promise<void>;
  /** Starts dunst again after it was killed. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

const DUNST_CONFIG = `[global]
width = 520
offset = 16x16
font = Sans 11
markup = full
padding = 12
horizontal_padding = 12
min_icon_size = 48
max_icon_size = 48
frame_width = 1
history_length = 0
stack_duplicates = false
show_age_threshold = -1
[urgency_normal]
background = "#30343f"
foreground = "#f2f2f2"
`;

/** It lists no service directories, so that the bus never starts a daemon of its own. */
const formatBusConfig = (address: string): string =>
  `<busconfig><type>session</type><listen>${address}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`;

/** As dbus-monitor prints Notify: application, id to replace, icon, title, body, actions. */
const NOTIFY_CALL_PATTERN =
  /member=Notify\n +string "(.*?)"\n.*?\n +string ".*?"\n +string "(.*?)"\n +string "(.*?)"\n +array/gs;

type HistoryRow = Record<"appname" | "summary" | "body", { data: string }>;

/** A private X server, session bus and notification daemon. */
export const startDesktop = (screenSize = "640x360"): Promise<DesktopFixture> =>
  withServers(async ({ directory, start, stop }) => {
    const socket = join(directory, "bus");
    const xvfb = start(["Xvfb", "-displayfd", "1", "-screen", "0", `${screenSize}x24`, "-nolisten", "tcp", "-noreset"]);
    const [display] = await once(xvfb.stdout, "data");
    const env = { DISPLAY: `:${String(display).trim()}`, DBUS_SESSION_BUS_ADDRESS: `unix:path=${socket}` };
    const runProgram = async (program: string, ...args: string[]): Promise<string> =>
      (await promisify(execFile)(program, args, { env: { PATH: process.env.PATH, ...env } })).stdout;

    writeFileSync(join(directory, "bus.conf"), formatBusConfig(env.DBUS_SESSION_BUS_ADDRESS));
    writeFileSync(join(directory, "dunstrc"), DUNST_CONFIG);
    const bus = start(["dbus-daemon", "--nofork", `--config-file=${join(directory, "bus.conf")}`]);
    await waitUntil(
      () => existsSync(socket),
      () => "the session bus",
    );
    let monitorOutput = "";
    const monitor = start(["dbus-monitor", "--session", "type=method_call,member=Notify"], env);
    await once(
      monitor.stdout.setEncoding("utf8").on("data", (text) => (monitorOutput += text)),
      "data",
    );

    const getDisplayedCount = async (): Promise<number> => Number(await runProgram("dunstctl", "count", "displayed"));
    const waitForDisplay = (): Promise<number> =>
      waitUntil(getDisplayedCount, () => "a popup on screen", { intervalMs: 25 });
    let dismissedCount = 0;
    const desktop: DesktopFixture = {
      env,
      pids: { xvfb: xvfb.pid, bus: bus.pid, dunst: 0 },
      getPopups: () =>
        [...monitorOutput.matchAll(NOTIFY_CALL_PATTERN)].map(([, app = "", title = "", body = ""]) => ({
          app,
          title,
          body,
        })),
      waitForPopups: (count) =>
        waitUntil(
          () => [desktop.getPopups()].find((popups) => popups.length >= count),
          () => `${count} popups, received ${JSON.stringify(desktop.getPopups())}`,
        ),
      async dismiss() {
        await runProgram("dunstctl", "close-all");
        const rows: HistoryRow[] = JSON.parse(await runProgram("dunstctl", "history")).data[0];
        const newRows = rows.reverse().slice(dismissedCount);
        dismissedCount = rows.length;
        return newRows.map(({ appname, summary, body }) => ({
          app: appname.data,
          title: summary.data,
          body: body.data,
        }));
      },
      async screenshot(file) {
        await waitForDisplay();
        await runProgram("import", "-window", "root", "-trim", "+repage", file);
      },
      async restart() {
        desktop.pids.dunst = start(["dunst", "-config", join(directory, "dunstrc")], env).pid;
        dismissedCount = 0;
        await waitUntil(
          () => getDisplayedCount().then(Number.isInteger, () => false),
          () => "dunst",
          { intervalMs: 25 },
        );
      },
      stop,
    };
    await desktop.restart();
    return desktop;
  });
