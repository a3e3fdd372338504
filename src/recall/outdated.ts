import { type FileChange, scanLaterChanges } from "../session/file-changes.ts";
import type { HistoryItem } from "../session/history.ts";
import { formatPath, resolveCallPath } from "../session/tool-calls.ts";
import { drainYielding } from "../utils/yielding.ts";
import type { Archive } from "./archive.ts";
import { findSourcePaths } from "./source-paths.ts";

const MAX_PATH_COUNT = 20;
const MAX_CITED_FILE_COUNT = 3;

/** Cites the first and the last of `changes`. */
function formatChangeIds(changes: readonly FileChange[]): string {
  const [firstId, lastId] = [changes[0]?.item.id, changes.at(-1)?.item.id];
  if (changes.length <= 2) return changes.map(({ item }) => `id ${item.id}`).join(" and ");
  return `${changes.length} calls, from id ${firstId} to id ${lastId}`;
}

/** A warning if `lines` of `item` are the content of a file that the session changed later. */
export async function formatOutdatedWarning(
  archive: Archive,
  item: HistoryItem,
  lines: readonly string[],
): Promise<string | undefined> {
  const { history } = archive;
  const paths = [...new Set(await findSourcePaths(archive, item, lines))].slice(0, MAX_PATH_COUNT);
  const [certainNotes, likelyNotes]: [string[], string[]] = [[], []];
  for (const path of paths) {
    const changes = await drainYielding(scanLaterChanges(history, item, path));
    const certainChanges = changes.filter(({ certainty }) => certainty === "changed");
    const name = path === resolveCallPath(item.call, history.cwd) ? "file" : formatPath(path, history.cwd);
    if (certainChanges.length > 0) certainNotes.push(`${name} changed later by ${formatChangeIds(certainChanges)}`);
    else if (changes.length > 0) likelyNotes.push(`${name} may have been changed by ${formatChangeIds(changes)}`);
  }
  const [prefix, notes] = certainNotes.length > 0 ? ["outdated", certainNotes] : ["possibly outdated", likelyNotes];
  if (notes.length === 0) return undefined;
  const uncitedCount = notes.length - MAX_CITED_FILE_COUNT;
  const suffix = uncitedCount > 0 ? `, and ${uncitedCount} more files` : "";
  return `${prefix}: ${notes.slice(0, MAX_CITED_FILE_COUNT).join(", ")}${suffix}`;
}
