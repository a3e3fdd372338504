import { sumBy } from "../../../accounting/allocation.ts";
import { formatPath } from "../../../session/tool-calls.ts";
import {
  type Fragment,
  getEndLine,
  joinLines,
  type KnownLine,
  sliceFragment,
  splitFragment,
} from "../files/fragments.ts";
import type { KnownFile } from "../files/known-files.ts";
import { describeOperation } from "./activity.ts";
import { formatCodeBlock, takeWithinBudget } from "./excerpt.ts";
import type { SummaryInput } from "./input.ts";

const HEADING =
  "# Working files\nTheir text at the time of this summary, reconstructed from your reads and edits, including the edits in the recent messages. Lines that those messages already show may be left out. If a program or the user has changed a file by other means, read it again.";

/** A file that was last used more requests ago is only outlined. */
const MAX_FILE_AGE = 200;
/** Edits cluster around earlier edits, in the imports at the top of a file, and around recently mentioned names. */
const LOCALITY_WEIGHTS = { edited: 2, nearEdit: 1.5, mention: 2 } as const;
/** A block of a large file is slightly less likely to be edited than one of a small file. */
const SIZE_EXPONENT = 0.15;
const MIN_BLOCK_LINE_COUNT = 6;
const MAX_BLOCK_LINE_COUNT = 24;
const TYPICAL_LINE_TOKENS = 20;
/** The ratio of `maxTokens` that is reserved for changed files, which receive most edits of older text. */
const CHANGED_FILES_RATIO = 0.5;
const MAX_TYPICAL_BLOCK_TOKENS = MAX_BLOCK_LINE_COUNT * TYPICAL_LINE_TOKENS;
const TITLE_TOKENS = 30;
const RANGE_TOKENS = 14;

/** The unit of selection: consecutive lines, usually up to a blank line. */
interface Block {
  file: KnownFile;
  lines: KnownLine[];
  tokens: number;
  priority: number;
}

function splitIntoBlocks({ lines }: Fragment): KnownLine[][] {
  const blocks: KnownLine[][] = [];
  let isBlockClosed = true;
  for (const line of lines) {
    if (isBlockClosed) blocks.push([]);
    const lineCount = blocks.at(-1)?.push(line) ?? 0;
    isBlockClosed = lineCount >= MAX_BLOCK_LINE_COUNT || (lineCount >= MIN_BLOCK_LINE_COUNT && !line.text.trim());
  }
  return blocks;
}

function createBlocks(file: KnownFile, { history, relevance, tailIndex, getStub, countTokens }: SummaryInput): Block[] {
  const isInTail = ({ seenIndex }: KnownLine): boolean => {
    const item = history.items[seenIndex];
    return (
      item !== undefined && seenIndex >= tailIndex && !getStub(item) && !(item.counterpart && getStub(item.counterpart))
    );
  };
  const fileRelevance = relevance.getFileRelevance(file);
  const lineCount = sumBy(file.fragments, ({ lines }) => lines.length);
  return file.fragments.flatMap((fragment) => {
    const blocks = splitIntoBlocks(fragment);
    const isEdited = blocks.map((lines) => lines.some(({ editedIndex }) => editedIndex >= 0));
    return blocks.flatMap((lines, index) => {
      if (lines.every(isInTail)) return [];
      const isNearEdit =
        isEdited[index - 1] ||
        isEdited[index + 1] ||
        (index === 0 && fragment.startLine === 1 && file.mutations.length > 0);
      const locality =
        (isEdited[index] ? LOCALITY_WEIGHTS.edited : isNearEdit ? LOCALITY_WEIGHTS.nearEdit : 1) +
        LOCALITY_WEIGHTS.mention * relevance.getMentionWeight(joinLines(lines));
      const tokens = countTokens(joinLines(lines)) + 2;
      // Dense lines, such as those of minified or generated files, are the least likely to be edited.
      const density = Math.max(1, tokens / lines.length / TYPICAL_LINE_TOKENS);
      return [
        { file, lines, tokens, priority: (fileRelevance * locality) / density / (lineCount + 100) ** SIZE_EXPONENT },
      ];
    });
  });
}

function formatRange(fragment: Fragment): string {
  if (fragment.startLine === undefined) return "At an unknown position:";
  return `${fragment.isPositionExact ? "Lines" : "About lines"} ${fragment.startLine}-${getEndLine(fragment)}:`;
}

function formatDoubt({ doubt }: KnownFile, fragments: readonly Fragment[], cwd: string): string[] {
  if (!doubt || fragments.every(({ lines }) => lines.every(({ seenIndex }) => seenIndex > doubt.index))) return [];
  const cause =
    doubt.cause === "operation"
      ? `this may have changed the file: ${describeOperation(doubt.item, cwd)}`
      : "an edit failed to find its text in this file";
  return [`May be outdated: ${cause} (id ${doubt.item.id}). Read it again before you rely on it.`];
}

function formatFile(file: KnownFile, selectedLines: ReadonlySet<KnownLine>, cwd: string): string {
  const fragments = file.fragments.flatMap((fragment) => splitFragment(fragment, (line) => selectedLines.has(line)));
  const isFullyShown = file.isComplete && fragments[0]?.lines.length === file.fragments[0]?.lines.length;
  const lineCountText = file.isComplete ? ` of ${file.fragments[0]?.lines.length} lines` : "";
  const status = [
    file.mutations.length > 0 ? "changed by you" : "read",
    isFullyShown ? "complete" : `parts${lineCountText}`,
  ].join(", ");
  const blocks = fragments.flatMap((fragment) => {
    const trimmed = sliceFragment(fragment, 0, fragment.lines.findLastIndex(({ text }) => text.trim()) + 1);
    const code = formatCodeBlock(joinLines(trimmed.lines));
    return isFullyShown ? code : trimmed.lines.length > 0 ? [formatRange(trimmed), code] : [];
  });
  return [`## ${formatPath(file.path, cwd)} (${status})`, ...formatDoubt(file, fragments, cwd), ...blocks].join("\n");
}

/** The current text of the most relevant parts of `files`. Also returns the files that it shows. */
export function formatWorkingSet(
  files: readonly KnownFile[],
  input: SummaryInput,
  maxTokens: number,
): { text: string; shownFiles: Set<KnownFile> } {
  const { history, countTokens } = input;
  const rankedBlocks = files
    .filter(({ accesses }) => history.requestCount - (accesses.at(-1)?.requestNumber ?? 0) <= MAX_FILE_AGE)
    .flatMap((file) => createBlocks(file, input))
    .sort((a, b) => b.priority - a.priority);

  const changedBlocks = takeWithinBudget(
    rankedBlocks.filter(({ file }) => file.mutations.length > 0),
    maxTokens * CHANGED_FILES_RATIO,
    ({ tokens }) => tokens,
  );
  const blocks = new Set([...changedBlocks, ...rankedBlocks]);

  // The number of ranges is known only after selection, so an oversized result is selected again with less space.
  for (let availableTokens = maxTokens - countTokens(HEADING); ; ) {
    const shownFiles = new Set<KnownFile>();
    const selectedLines = new Set<KnownLine>();
    let remainingTokens = availableTokens;
    for (const { file, lines, tokens } of blocks) {
      const requiredTokens = tokens + (shownFiles.has(file) ? RANGE_TOKENS / 4 : TITLE_TOKENS + RANGE_TOKENS);
      // Filling `remainingTokens` with smaller blocks of lower priority would add isolated line ranges.
      if (requiredTokens > remainingTokens && tokens <= MAX_TYPICAL_BLOCK_TOKENS) break;
      if (requiredTokens > remainingTokens) continue;
      remainingTokens -= requiredTokens;
      shownFiles.add(file);
      for (const line of lines) selectedLines.add(line);
    }
    if (shownFiles.size === 0) return { text: "", shownFiles };
    const sections = files
      .filter((file) => shownFiles.has(file))
      .map((file) => formatFile(file, selectedLines, history.cwd));
    const text = [HEADING, ...sections].join("\n\n");
    const excessTokens = countTokens(text) - maxTokens;
    if (excessTokens <= 0) return { text, shownFiles };
    availableTokens -= Math.max(excessTokens, maxTokens / 50);
  }
}
