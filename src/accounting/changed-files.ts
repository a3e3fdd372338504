import { sep } from "node:path";
import type { HistoryItem, SessionHistory } from "../session/history.ts";
import { getOutcome } from "../session/outcome.ts";
import { analyzeShellEffects } from "../session/shell-effects.ts";
import { getCallCommand, isFileMutationTool, resolveCallPath } from "../session/tool-calls.ts";
import { isFile } from "../utils/paths.ts";
import { forEachYielding } from "../utils/yielding.ts";

export interface ChangedFile {
  /** Absolute. */
  path: string;
  /** The tool of each call that changed it, in order. */
  toolNames: string[];
}

export interface ChangedFiles {
  /** The most frequently changed first. */
  files: ChangedFile[];
  /** The number of commands, such as formatters, that can have changed files without naming them. */
  bulkCommandCount: number;
}

/** The files that the calls behind `results` changed: successful edits and writes, and project files that a command wrote. */
export async function findChangedFiles(
  { cwd, items }: SessionHistory,
  results: readonly HistoryItem[],
): Promise<ChangedFiles> {
  const toolNamesByPath = new Map<string, string[]>();
  let bulkCommandCount = 0;
  let knownPaths: Set<string | undefined> | undefined;
  // A written operand can also be a `sed` script, a glob or a variable, so only a known or existing file counts.
  const isProjectFile = (path: string): boolean => {
    if (!path.startsWith(cwd + sep)) return false;
    knownPaths ??= new Set(
      items.map(({ call, kind }) => (kind === "toolCall" ? resolveCallPath(call, cwd) : undefined)),
    );
    return knownPaths.has(path) || isFile(path);
  };
  await forEachYielding(results, (result) => {
    const { call } = result;
    if (!call) return;
    const command = getCallCommand(call);
    const paths = new Set<string | undefined>();
    if (command !== undefined) {
      const { writtenPaths, rewritesUnnamedFiles } = analyzeShellEffects(command, cwd);
      for (const path of writtenPaths.filter(isProjectFile)) paths.add(path);
      if (rewritesUnnamedFiles) bulkCommandCount++;
    } else if (isFileMutationTool(call.name) && !getOutcome(result).failed) paths.add(resolveCallPath(call, cwd));
    for (const path of paths) if (path) toolNamesByPath.getOrInsert(path, []).push(call.name);
  });
  const files = [...toolNamesByPath].map(([path, toolNames]) => ({ path, toolNames }));
  return { files: files.sort((a, b) => b.toolNames.length - a.toolNames.length), bulkCommandCount };
}
