import { extname, matchesGlob } from "node:path";
import { parse } from "unbash";
import { getItemCommand, getItemShellEffects } from "../session/file-changes.ts";
import type { HistoryItem, SessionHistory } from "../session/history.ts";
import { getOutcome } from "../session/outcome.ts";
import { isFileMutationTool, resolveCallPath } from "../session/tool-calls.ts";
import { stripEscapeSequences } from "../ui/sanitize.ts";
import { resolveInputPath } from "../utils/paths.ts";
import { visitShellNodes } from "../utils/shell-invocation.ts";
import { yieldIfDue } from "../utils/yielding.ts";
import type { Archive } from "./archive.ts";
import { isAcknowledgment } from "./item-selection.ts";

const VIEWER_PATTERN = /^(?:cat|bat|nl|head|tail|tac|less|more|diff|Get-Content)$/;
/** The first operand of these programs is a pattern or a script. */
const FILTER_PATTERN = /^(?:g?sed|g?awk|jq|yq|[ef]?grep|rg|ag)$/;
const GREP_PATTERN = /^(?:[ef]?grep|rg|ag)$/;
/** An option, or its numeric value. */
const OPTION_PATTERN = /^-|^\d+$/;
const GLOB_PATTERN = /[*?]|\{.*,/;
/** A line of grep output, such as `src/cart.ts:` or `Makefile:12:`. */
const GREP_LINE_PATTERN = /^(?:[^\s:]+\.\w+(?=:)|[^\s:]*[^\s:\d](?=:\d+:))/;
/** The header of one file in a git diff. It captures the new path. */
const DIFF_HEADER_PATTERN = /^diff --git .* \w\/(.+)$/m;
const MAX_DIFF_LENGTH = 256 * 1024;

interface ViewedFiles {
  /** Absolute paths and globs. */
  paths: string[];
  /** The directory to which the paths in grep output are relative. */
  grepDirectory?: string;
  /** The directory in which `git diff` ran. */
  diffDirectory?: string;
}

/** The files that `command` prints. */
function findViewedFiles(command: string, cwd: string): ViewedFiles {
  const viewed: ViewedFiles = { paths: [] };
  visitShellNodes(parse(command), cwd, (_node, invocation, directory) => {
    if (!invocation) return;
    const { program, args } = invocation;
    // `git grep` and `xargs grep` have it as an argument.
    if ([program, ...args].some((word) => GREP_PATTERN.test(word))) viewed.grepDirectory = directory;
    if (program === "git" && args.includes("diff"))
      viewed.diffDirectory = resolveInputPath((args[0] === "-C" && args[1]) || ".", directory);
    const operands = args.filter((arg) => !OPTION_PATTERN.test(arg));
    const files = VIEWER_PATTERN.test(program) ? operands : FILTER_PATTERN.test(program) ? operands.slice(1) : [];
    viewed.paths.push(...files.map((file) => resolveInputPath(file, directory)));
  });
  return viewed;
}

/** The relative paths of the files whose part of `diff` contains `lines`. The least ambiguous lines decide. */
async function findDiffPaths(diff: string, lines: readonly string[]): Promise<string[]> {
  const lineSet = new Set(lines);
  const pathsByLine = new Map<string, Set<string>>();
  for (const section of stripEscapeSequences(diff.slice(0, MAX_DIFF_LENGTH)).split(/^(?=diff --git )/m)) {
    const path = DIFF_HEADER_PATTERN.exec(section)?.[1];
    for (const line of section.split(/\r?\n/))
      if (path && lineSet.has(line)) pathsByLine.getOrInsert(line, new Set()).add(path);
    await yieldIfDue();
  }
  const pathSets = [...pathsByLine.values()];
  const minPathCount = Math.min(...pathSets.map(({ size }) => size));
  return pathSets.flatMap((paths) => (paths.size === minPathCount ? [...paths] : []));
}

/** Git prints paths relative to the repository's root, which is `directory` or one of its ancestors. */
function resolveDiffPath(path: string, directory: string): string {
  const segments = path.split("/");
  const sharedCount = segments.findLastIndex(
    (_, count) => count === 0 || directory.replaceAll("\\", "/").endsWith(`/${segments.slice(0, count).join("/")}`),
  );
  return resolveInputPath(segments.slice(sharedCount).join("/"), directory);
}

/** Adds the files that match a glob in `paths` and that an operation after `item` names as its target. */
async function expandGlobs({ items, cwd }: SessionHistory, item: HistoryItem, paths: string[]): Promise<string[]> {
  const globs = paths.filter((path) => GLOB_PATTERN.test(path));
  if (globs.length === 0) return paths;
  const targetPaths = new Set<string>();
  for (const laterItem of items.slice(item.index + 1)) {
    const { call, kind } = laterItem;
    if (kind !== "toolResult" && kind !== "shell") continue;
    const callPath = isFileMutationTool(call?.name ?? "") ? resolveCallPath(call, cwd) : undefined;
    for (const path of callPath ? [callPath] : (getItemShellEffects(laterItem, cwd)?.writtenPaths ?? []))
      targetPaths.add(path);
    await yieldIfDue();
  }
  return [...paths, ...targetPaths.values().filter((path) => globs.some((glob) => matchesGlob(path, glob)))];
}

/** The absolute paths of the files whose content is in `lines` of `item`. */
export async function findSourcePaths(
  archive: Archive,
  item: HistoryItem,
  lines: readonly string[],
): Promise<string[]> {
  const { call, kind, counterpart } = item;
  const { cwd } = archive.history;
  const callPaths = [resolveCallPath(call, cwd) ?? []].flat();
  // An edit or write has file content in its call, and any other tool in its result.
  if (kind === "toolCall") return counterpart && isAcknowledgment(counterpart) ? callPaths : [];
  if (isFileMutationTool(call?.name ?? "")) return [];
  const command = getItemCommand(item);
  if (command === undefined && call?.name !== "grep") return getOutcome(item).failed ? [] : callPaths;
  const { paths, grepDirectory, diffDirectory }: ViewedFiles =
    command === undefined ? { paths: callPaths, grepDirectory: callPaths[0] ?? cwd } : findViewedFiles(command, cwd);
  if (diffDirectory !== undefined)
    for (const path of await findDiffPaths(await archive.loadText(item), lines))
      paths.push(resolveDiffPath(path, diffDirectory));
  if (grepDirectory === undefined) return expandGlobs(archive.history, item, paths);
  // An operand without an extension is taken for a directory, whose relevant files are those that grep printed.
  const printedPaths = lines.flatMap((line) => GREP_LINE_PATTERN.exec(line)?.[0] ?? []);
  return [...paths.filter(extname), ...printedPaths.map((path) => resolveInputPath(path, grepDirectory))];
}
