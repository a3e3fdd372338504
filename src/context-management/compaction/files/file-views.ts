import { getItemCommand } from "../../../session/file-changes.ts";
import { getHistoryItemText, type HistoryItem } from "../../../session/history.ts";
import { RECALL_TOOL_NAME } from "../../../session/original-output.ts";
import { resolveCallPath } from "../../../session/tool-calls.ts";
import { createLines, type Fragment } from "./fragments.ts";
import { parseViewerCommands, type ViewerCommand } from "./viewer-commands.ts";

/** File content that a result showed to the model. */
export interface FileView {
  path: string;
  fragments: Fragment[];
  /** Whether the last fragment ends where the file does. */
  includesEnd: boolean;
}

const URL_PATTERN = /^[a-z][\w+.-]+:\/\//i;
const CONTINUATION_NOTICE_PATTERN = /\n\n\[(?:Showing (?:lines|last)|\d+ more lines in file)[^\n]*\]$/;
const NO_CONTENT_PATTERN = /^(?:\[Line \d+ is |Read image file|(?:cat|nl|head|sed|grep|rg): |\(no output\)$)/;
const READ_PARAMETERS = new Set(["path", "file_path", "offset", "limit"]);

const createFragment = (text: string, startLine: number | undefined, itemIndex: number): Fragment => ({
  startLine,
  isPositionExact: startLine !== undefined,
  lines: createLines(text, itemIndex),
});

function parseReadResult(result: HistoryItem, output: string, cwd: string): FileView[] {
  const args = result.call?.arguments ?? {};
  const path = resolveCallPath(result.call, cwd);
  if (!path || URL_PATTERN.test(`${args.path}`)) return [];
  // Another extension's `read` can select lines through parameters of its own.
  const hasPosition = Object.keys(args).every((name) => READ_PARAMETERS.has(name));
  const text = output.replace(CONTINUATION_NOTICE_PATTERN, "");
  const fragment = createFragment(text, hasPosition ? Math.max(1, Number(args.offset) || 1) : undefined, result.index);
  const isLimitReached = fragment.lines.length === Number(args.limit);
  return [{ path, fragments: [fragment], includesEnd: hasPosition && text === output && !isLimitReached }];
}

/** `grep` separates groups of context lines by `--`. */
function parseMatchGroups(output: string, isNumbered: boolean, itemIndex: number): Fragment[] {
  return output
    .replace(/(?:\n--)?\n?$/, "")
    .split("\n--\n")
    .flatMap((group) => {
      if (!isNumbered) return [createFragment(group, undefined, itemIndex)];
      const startLine = Number.parseInt(group, 10);
      return startLine > 0 ? [createFragment(group.replace(/^\d+[:-]/gm, ""), startLine, itemIndex)] : [];
    });
}

/** Assigns the lines of `output` to `viewers`. Returns no view unless the line counts or numbers confirm the split. */
function splitRanges(viewers: readonly ViewerCommand[], output: string, itemIndex: number): FileView[] {
  const remainingLines = output.replace(/\n$/, "").split("\n");
  const views: FileView[] = [];
  for (const { path, startLine, endLine, isNumbered, isSearch } of viewers) {
    const maxLineCount = endLine - startLine + 1;
    const mismatchIndex = isNumbered
      ? remainingLines.findIndex((line, index) => Number.parseInt(line, 10) !== startLine + index)
      : -1;
    const lines = remainingLines.splice(0, Math.min(maxLineCount, mismatchIndex < 0 ? Infinity : mismatchIndex));
    const isLengthKnown = isNumbered || viewers.length === 1 || lines.length === maxLineCount;
    if (isSearch || lines.length === 0 || !isLengthKnown) return [];
    const text = isNumbered ? lines.join("\n").replace(/^ *\d+\t?/gm, "") : lines.join("\n");
    views.push({ path, fragments: [createFragment(text, startLine, itemIndex)], includesEnd: false });
  }
  return remainingLines.length === 0 ? views : [];
}

/** The file content in `result`, which must be a successful tool result or `!` output. */
export function parseFileViews(result: HistoryItem, cwd: string): FileView[] {
  const viewers = parseViewerCommands(getItemCommand(result) ?? "", cwd);
  const [viewer] = viewers;
  if (!viewer && result.call?.name !== "read") return [];
  const output = getHistoryItemText(result);
  if (NO_CONTENT_PATTERN.test(output)) return [];
  if (!viewer) return parseReadResult(result, output, cwd);

  const isTruncated =
    result.message.role === "bashExecution" ? result.message.truncated : CONTINUATION_NOTICE_PATTERN.test(output);
  if (isTruncated || (viewer.isSearch && output.includes(RECALL_TOOL_NAME))) return [];
  const { path, startLine, endLine, isNumbered, isSearch } = viewer;
  if (viewers.length === 1 && isSearch)
    return [{ path, fragments: parseMatchGroups(output, isNumbered, result.index), includesEnd: false }];
  if (viewers.length === 1 && endLine === Infinity && !isNumbered)
    return [{ path, fragments: [createFragment(output, startLine, result.index)], includesEnd: true }];
  return splitRanges(viewers, output, result.index);
}
