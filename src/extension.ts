import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { registerAccounting } from "./accounting/register.ts";
import { registerAlerts } from "./alerts/register.ts";
import { registerCompression } from "./compression/register.ts";
import { registerContextManagement } from "./context-management/register.ts";
import { registerInspector } from "./inspector/register.ts";
import { registerRecall } from "./recall/register.ts";
import { registerReport } from "./report/register.ts";
import { createRuntime } from "./runtime/runtime.ts";
import { registerSettingsCommand } from "./settings-command/register.ts";

/** Constructs the shared services and connects the features, which never import each other. */
export async function registerFeatures(pi: ExtensionAPI): Promise<void> {
  const services = registerAccounting(await createRuntime(pi));
  const recall = registerRecall(services);
  registerCompression(services, { recall });
  registerSettingsCommand(services);
  // Registered before alerts, so that alerts see the result of an automatic prune or compaction.
  const contextManagement = registerContextManagement(services);
  const alerts = registerAlerts(services, contextManagement);
  const inspectorDependencies = { ...contextManagement, recall, alerts };
  registerInspector(services, inspectorDependencies);
  registerReport(services);
}
