import { createHash } from "node:crypto";
import { join } from "node:path";

const ICON_FILE = join(import.meta.dirname, "../../../assets/icon.png");
const DISPLAY_SECONDS = 60;

/**
 * Linux daemons read a body as markup, and notify-send reads its backslashes as escapes. Titles are literal.
 * @type {(text: string) => string}
 */
const escapeBody = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\\", "\\\\");

/**
 * node-notifier's options for a silent popup that replaces the previous one of its group.
 * @param {import("./protocol.ts").PopupJob} job
 * @param {"freedesktop" | "mac" | "windows"} system
 * @returns {import("node-notifier").AnyNotification}
 */
export function createPopupOptions({ title, body, urgent, group }, system) {
  const digest = createHash("sha256").update(group).digest();
  const tag = `pi-${digest.toString("hex", 0, 8)}`;
  if (system === "mac") return { title, message: body, sound: false, group: tag };
  if (system === "windows")
    return { title, message: body, icon: ICON_FILE, sound: false, id: digest.readUInt32BE() >>> 1 };
  return {
    title,
    message: escapeBody(body),
    icon: ICON_FILE,
    "app-name": "pi",
    urgency: urgent ? "critical" : "normal",
    timeout: urgent ? 0 : DISPLAY_SECONDS,
    hint: `string:x-canonical-private-synchronous:${tag}`,
  };
}
