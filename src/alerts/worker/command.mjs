import { runSubprocess } from "./subprocess.mjs";

const TIMEOUT_MS = 10_000;

/**
 * Runs `alerts.command` with the alert on its stdin.
 * @param {import("./protocol.ts").CommandJob} job
 * @returns {Promise<import("./protocol.ts").DeliveryResult>}
 */
export async function runCommand({ argv, ...options }) {
  const { failure } = await runSubprocess(argv, { ...options, timeoutMs: TIMEOUT_MS });
  if (!failure) return { state: "worked", detail: `ran ${argv[0]}` };
  const cause = `${argv[0]}: ${failure}`;
  return { state: "failed", detail: `${cause}. Check alerts.command.`, configError: `alerts.command failed: ${cause}` };
}
