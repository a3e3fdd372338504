import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

/** Runs `/context-export` and returns the parsed JSON. */
export async function readExport(pi) {
  const file = join(pi.root, "export.json");
  await pi.runCommand(`/context-export ${file}`);
  const exported = JSON.parse(readFileSync(file, "utf8"));
  rmSync(file);
  return exported;
}

/** Runs a command that opens one dialog, and responds to it. Resolves to the dialog's request. */
export async function runWithDialogResponse(pi, command, method, createResponse) {
  const startIndex = pi.events.length;
  const commandResult = pi.runCommand(command);
  const request = await pi.waitFor((event) => event.method === method, startIndex);
  pi.write({ type: "extension_ui_response", id: request.id, ...createResponse(request) });
  await commandResult;
  return request;
}

export const ALERTS_DISABLED = { alerts: { enabled: false } };
