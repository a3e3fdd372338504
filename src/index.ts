import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";

const MIN_NODE_MAJOR_VERSION = 26;

/** Checks the runtime before any other module loads, because an exception at load can prevent pi from starting. */
export default async function activateExtension(pi: ExtensionAPI): Promise<void> {
  // pi's standalone binary runs on Bun, whose emulated Node version does not indicate its features.
  if (process.versions.bun || Number.parseInt(process.versions.node, 10) >= MIN_NODE_MAJOR_VERSION)
    return (await import("./extension.ts")).registerFeatures(pi);

  let isReported = false;
  pi.on("session_start", (_event, ctx) => {
    if (isReported) return;
    isReported = true;
    const message = `context-keeper is inactive: it requires Node.js ${MIN_NODE_MAJOR_VERSION} or later, but pi is running on ${process.versions.node}.`;
    if (ctx.hasUI) ctx.ui.notify(message, "warning");
    else process.stderr.write(`${message}\n`);
  });
}
