import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { getAgentDir } from "@mariozechner/pi-coding-agent";

/** Inherited by subprocesses. It names a file that exists while the outermost run works, and whose name is its pid. */
const MARKER_VARIABLE_NAME = "PI_CONTEXT_KEEPER_PARENT_RUN";

function isMarkerActive(markerFile: string | undefined): boolean {
  try {
    // A pi that was killed leaves its file. Signal 0 only tests whether the process exists.
    return markerFile !== undefined && existsSync(markerFile) && process.kill(Number(basename(markerFile)), 0);
  } catch {
    return false;
  }
}

/** Links a run to the run whose tool call started it, in a subprocess or in this process. Dispose it at the run's end. */
export class ParentRunLink implements Disposable {
  private readonly parentMarkerFile = process.env[MARKER_VARIABLE_NAME];
  private ownMarkerFile: string | undefined;

  isParentWorking(): boolean {
    return isMarkerActive(this.parentMarkerFile);
  }

  /** Makes this run the parent of any pi that its tools start, unless an outer run is. */
  publish(): void {
    if (isMarkerActive(process.env[MARKER_VARIABLE_NAME])) return;
    const markerFile = join(getAgentDir(), "context-keeper", "active-runs", String(process.pid));
    mkdirSync(dirname(markerFile), { recursive: true });
    writeFileSync(markerFile, "");
    this.ownMarkerFile = markerFile;
    process.env[MARKER_VARIABLE_NAME] = markerFile;
  }

  [Symbol.dispose](): void {
    if (this.ownMarkerFile === undefined) return;
    delete process.env[MARKER_VARIABLE_NAME];
    rmSync(this.ownMarkerFile, { force: true });
  }
}
