import { basename } from "node:path";
import { getFileChangeCertainty, getItemCommand, getItemShellEffects } from "../../../session/file-changes.ts";
import { getHistoryItemText, type HistoryItem, type SessionHistory } from "../../../session/history.ts";
import { getOutcome } from "../../../session/outcome.ts";
import { isFileMutationTool, resolveCallPath } from "../../../session/tool-calls.ts";
import { type FileView, parseFileViews } from "./file-views.ts";
import {
  applyReplacements,
  createLines,
  type Fragment,
  getEndLine,
  hasConflict,
  joinLines,
  limitFragments,
  locateText,
  mergeFragment,
  type Replacement,
} from "./fragments.ts";

/** What the session shows about the current content of one file. The disk is never read. */
export interface KnownFile {
  path: string;
  fragments: Fragment[];
  /** Whether `fragments` is one fragment with the full content. */
  isComplete: boolean;
  /** The successful results that showed or changed it through a file tool or a viewer command, oldest first. */
  accesses: HistoryItem[];
  /** Those of `accesses` that are edits or writes. */
  mutations: HistoryItem[];
  /** The latest operation that may have changed the file. Lines seen up to the item `index` may be outdated. */
  doubt: { item: HistoryItem; index: number; cause: "operation" | "failedEdit" } | undefined;
  /** Set while `fragments` is empty because this operation changed the file in an unknown way. */
  invalidatedBy: HistoryItem | undefined;
}

/** Content from more requests ago is not reconstructed, so that the time for a resumed session is bounded. */
export const MAX_REPLAYED_AGE = 600;

const READ_ONLY_TOOL_PATTERN =
  /(?:^|[_-])(?:read|grep|find|ls|search|get|list|fetch|view|recall|ask|todos?|memory|question)(?:$|[_-])/i;
const MAX_SCANNED_RESULT_LENGTH = 4000;

/** Accepts the argument shapes that pi's edit tool does. Undefined for those of another extension's tool. */
function parseReplacements(args: Record<string, unknown>): Replacement[] | undefined {
  let edits = args.edits ?? [];
  try {
    if (typeof edits === "string") edits = JSON.parse(edits);
  } catch {
    return undefined;
  }
  const replacements = [edits, "oldText" in args ? args : []].flat() as Partial<Replacement>[];
  const isValid = replacements.every((edit) => typeof edit?.oldText === "string" && typeof edit.newText === "string");
  if (!isValid || replacements.length === 0 || args.replaceAll || args.replace_all) return undefined;
  const normalizeNewlines = (text = ""): string => text.replaceAll("\r\n", "\n");
  return replacements.map(({ oldText, newText }) => ({
    oldText: normalizeNewlines(oldText),
    newText: normalizeNewlines(newText),
  }));
}

function invalidateFile(file: KnownFile, item: HistoryItem | undefined): void {
  Object.assign(file, { fragments: [], isComplete: false, doubt: undefined, invalidatedBy: item });
}

function applyView(file: KnownFile, { fragments, includesEnd }: FileView): void {
  const lastFragment = fragments.at(-1);
  const endLine = includesEnd && lastFragment ? getEndLine(lastFragment) : undefined;
  const knownEndLine = Math.max(0, ...file.fragments.filter((known) => known.isPositionExact).map(getEndLine));
  const isContradicted =
    (endLine !== undefined && (knownEndLine > endLine || (file.isComplete && knownEndLine < endLine))) ||
    fragments.some(
      (view) =>
        file.fragments.some((known) => hasConflict(known, view)) ||
        (file.isComplete && !view.isPositionExact && !findContainingFragment(file, view)),
    );
  // The file changed outside the session, so no earlier line can be trusted.
  if (isContradicted) invalidateFile(file, undefined);
  for (const view of fragments)
    file.fragments = limitFragments(mergeFragment(file.fragments, positionFragment(file, view)));
  const [first] = file.fragments;
  if (endLine !== undefined && first?.startLine === 1 && first.isPositionExact && getEndLine(first) === endLine) {
    file.fragments = [first];
    file.isComplete = true;
  }
  file.invalidatedBy = undefined;
  const doubtIndex = file.doubt?.index ?? -1;
  if (file.fragments.every(({ lines }) => lines.every(({ seenIndex }) => seenIndex > doubtIndex)))
    file.doubt = undefined;
}

function findContainingFragment(file: KnownFile, view: Fragment): { fragment: Fragment; index: number } | undefined {
  const text = joinLines(view.lines);
  for (const fragment of file.fragments) {
    const location = locateText(fragment, text);
    if (location) return { fragment, index: location.firstIndex };
  }
  return undefined;
}

/** A view without line numbers gets those of the known lines that it repeats. */
function positionFragment(file: KnownFile, view: Fragment): Fragment {
  const match = view.isPositionExact ? undefined : findContainingFragment(file, view);
  if (!match?.fragment.isPositionExact) return view;
  const lines = match.fragment.lines
    .slice(match.index, match.index + view.lines.length)
    .map((line) => ({ ...line, seenIndex: view.lines[0]?.seenIndex ?? line.seenIndex }));
  return { startLine: (match.fragment.startLine ?? 0) + match.index, isPositionExact: true, lines };
}

function applyMutation(file: KnownFile, result: HistoryItem): void {
  const { name, arguments: args = {} } = result.call ?? {};
  if (name === "write" && typeof args.content === "string") {
    invalidateFile(file, undefined);
    file.fragments = [
      { startLine: 1, isPositionExact: true, lines: createLines(args.content, result.index, result.index) },
    ];
    file.isComplete = true;
    return;
  }
  const replacements = parseReplacements(args);
  if (!replacements) {
    invalidateFile(file, result);
    return;
  }
  const { fragments, unplaced } = applyReplacements(file.fragments, replacements, result.index);
  // An `oldText` that is missing from the full content shows that the file changed outside the session.
  file.fragments = file.isComplete && unplaced.length > 0 ? unplaced : limitFragments([...fragments, ...unplaced]);
  file.isComplete &&= unplaced.length === 0;
  file.invalidatedBy = undefined;
}

/** Reconstructs file contents from the reads, writes and edits of a history, one item at a time. */
export class KnownFiles {
  readonly files = new Map<string, KnownFile>();
  private readonly history: SessionHistory;
  private itemCount = 0;
  private editCount = 0;

  constructor(history: SessionHistory) {
    this.history = history;
  }

  /** Applies the items that were added since the last call. */
  update(): this {
    // Another extension may have redacted content that is already stored here.
    if (this.editCount !== this.history.editCount) {
      this.files.clear();
      [this.itemCount, this.editCount] = [0, this.history.editCount];
    }
    // Skipped items can have changed any file whose content is known.
    if (this.history.requestCount - (this.history.items[this.itemCount]?.requestNumber ?? Infinity) > MAX_REPLAYED_AGE)
      for (const file of this.files.values()) invalidateFile(file, undefined);
    for (const item of this.history.items.slice(this.itemCount)) {
      if (item.kind !== "toolResult" && item.kind !== "shell") continue;
      if (this.history.requestCount - item.requestNumber <= MAX_REPLAYED_AGE) this.applyResult(item);
      else this.recordAccess(item);
    }
    this.itemCount = this.history.items.length;
    return this;
  }

  private getFile(path: string): KnownFile {
    return this.files.getOrInsertComputed(path, () => ({
      path,
      fragments: [],
      isComplete: false,
      accesses: [],
      mutations: [],
      doubt: undefined,
      invalidatedBy: undefined,
    }));
  }

  /** Records that a file tool used a file, without its content. */
  private recordAccess(result: HistoryItem): void {
    const isMutation = isFileMutationTool(result.call?.name ?? "");
    const path =
      isMutation || result.call?.name === "read" ? resolveCallPath(result.call, this.history.cwd) : undefined;
    if (!path || getOutcome(result).failed) return;
    const file = this.getFile(path);
    file.accesses.push(result);
    if (isMutation) file.mutations.push(result);
  }

  private applyResult(result: HistoryItem): void {
    const { cwd } = this.history;
    const { failed } = getOutcome(result);
    const mutatedPath = isFileMutationTool(result.call?.name ?? "") ? resolveCallPath(result.call, cwd) : undefined;
    const views = failed ? [] : parseFileViews(result, cwd);
    for (const view of views) {
      const file = this.getFile(view.path);
      if (file.accesses.at(-1) !== result) file.accesses.push(result);
      applyView(file, view);
      const concurrentChange = this.findConcurrentChange(result, file.path);
      if (concurrentChange) file.doubt = { item: concurrentChange, index: result.index, cause: "operation" };
    }
    if (mutatedPath && !failed) {
      const file = this.getFile(mutatedPath);
      file.accesses.push(result);
      file.mutations.push(result);
      applyMutation(file, result);
    } else if (mutatedPath) {
      const file = this.files.get(mutatedPath);
      // Other errors, such as an ambiguous `oldText` or a blocked call, say nothing about the content.
      if (file && /not (?:find|found)|no match/i.test(getHistoryItemText(result)))
        file.doubt = { item: result, index: result.index, cause: "failedEdit" };
    } else if (getItemCommand(result) !== undefined) this.applyCommand(result);
    else if (result.counterpart && !READ_ONLY_TOOL_PATTERN.test(result.call?.name ?? ""))
      this.applyUnknownTool(result, result.counterpart);
  }

  /** The calls of one response run in parallel, so a read can precede a change that is listed before it. */
  private findConcurrentChange(result: HistoryItem, path: string): HistoryItem | undefined {
    const { items, cwd } = this.history;
    return items.slice((result.counterpart ?? result).index + 1, result.index).find((item) => {
      const certainty = getFileChangeCertainty(item, path, cwd);
      return certainty === "changed" || certainty === "likely";
    });
  }

  /** Another extension's tool, such as a patch tool or a sub-agent, may have changed each file that it names. */
  private applyUnknownTool(result: HistoryItem, callItem: HistoryItem): void {
    const text = `${getHistoryItemText(callItem)}\n${getHistoryItemText(result).slice(0, MAX_SCANNED_RESULT_LENGTH)}`;
    for (const file of this.files.values())
      if (file.fragments.length > 0 && text.includes(basename(file.path)))
        file.doubt = { item: result, index: result.index, cause: "operation" };
  }

  private applyCommand(result: HistoryItem): void {
    const effects = getItemShellEffects(result, this.history.cwd);
    if (!effects?.runsUnknownProgram && !effects?.rewritesUnnamedFiles && !effects?.writtenPaths.length) return;
    for (const file of this.files.values()) {
      if (file.fragments.length === 0) continue;
      const certainty = getFileChangeCertainty(result, file.path, this.history.cwd);
      if (certainty === "changed") invalidateFile(file, result);
      else if (certainty === "likely") file.doubt = { item: result, index: result.index, cause: "operation" };
    }
  }
}
