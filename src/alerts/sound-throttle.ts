import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Returns false if another owner, in any process, acquired the lease within `leaseMs`. `directory` contains one
 * numbered file, the latest lease. The next one is created exclusively, so no lock can become stale.
 */
export function tryAcquireSoundLease(directory: string, owner: string, leaseMs: number): boolean {
  try {
    mkdirSync(directory, { recursive: true });
  } catch {
    return true;
  }
  try {
    const leases = readdirSync(directory).filter((name) => /^\d+$/.test(name));
    const latestNumber = Math.max(0, ...leases.map(Number));
    const file = join(directory, String(latestNumber));
    // The age is absolute, so that a lease also expires after the clock is set back.
    const isActive = latestNumber > 0 && Math.abs(Date.now() - statSync(file).mtimeMs) < leaseMs;
    if (isActive && readFileSync(file, "utf8") !== owner) return false;
    writeFileSync(join(directory, String(latestNumber + 1)), owner, { flag: "wx" });
    for (const lease of leases) rmSync(join(directory, lease), { force: true });
    return true;
  } catch (error) {
    // These codes mean that another process won the race. After any other error, a duplicate sound is acceptable.
    return !["EEXIST", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "");
  }
}
