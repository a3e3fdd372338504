import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { planWrapping, type WrapRequest } from "./policy.ts";
import { type RewriteResult, verifyRewrite } from "./verify.ts";

const DEFAULT_REWRITE_TIMEOUT_MS = 3000;

/** Asks tokf to wrap a command where that is safe. After a rejection, the command must run as typed. */
export async function rewriteWithTokf(
  tokfPath: string,
  request: WrapRequest & { signal?: AbortSignal },
  timeoutMs: number = DEFAULT_REWRITE_TIMEOUT_MS,
): Promise<RewriteResult> {
  const plan = planWrapping(request);
  if ("rejectionReason" in plan) return plan;

  const { command, cwd, signal } = request;
  try {
    // Not `pi.exec`: pi 0.73 reports a timeout as success, and waits for a process that ignores SIGTERM.
    const options = { cwd, signal, timeout: timeoutMs, killSignal: "SIGKILL" } as const;
    const { stdout } = await promisify(execFile)(tokfPath, ["rewrite", "--", command], options);
    return stdout.endsWith("\n")
      ? verifyRewrite(command, stdout.slice(0, -1), plan.offsets)
      : { rejectionReason: "tokf rewrite output is incomplete: stdout does not end with a newline" };
  } catch (error) {
    const { killed, code } = error as { killed?: boolean; code?: unknown };
    return { rejectionReason: `tokf rewrite ${killed ? `timed out after ${timeoutMs} ms` : `failed with ${code}`}` };
  }
}
