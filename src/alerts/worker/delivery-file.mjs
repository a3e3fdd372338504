import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** pi deletes a file once its session contains the result. This limit applies to sessions that are never resumed. */
const MAX_AGE_MS = 30 * 86_400_000;

/**
 * Stores the state of each channel in `file`, and deletes the expired files beside it.
 * @param {string} file
 * @param {Record<string, string>} states
 */
export function writeDeliveryFile(file, states) {
  try {
    writeFileSync(file, JSON.stringify(states));
    const directory = dirname(file);
    for (const path of readdirSync(directory).map((name) => join(directory, name)))
      if (Date.now() - statSync(path).mtimeMs > MAX_AGE_MS) rmSync(path);
  } catch {
    // The alert has been delivered. Without `file`, its record stays pending.
  }
}
