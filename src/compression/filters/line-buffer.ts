import { forEachYielding } from "../../utils/yielding.ts";

/** Why a line was removed. The values appear in the marker. */
export type RemovalReason =
  "passing" | "progress" | "library frame" | "source" | "repeated" | "routine log" | "small file" | "boilerplate";

export interface OutputLine {
  text: string;
  /** Set once the line is marked as removed. */
  removalReason?: RemovalReason;
  /** A line of a diff is never edited, and is removed only as an exact repetition. */
  isDiff?: boolean;
  /** The prefix that a task runner added. It is not part of `text`. */
  taskPrefix?: string;
  /**
   * `captured` is output of a test, from which only library frames are removed. `source` is code that a tool quoted.
   * `sample` represents a collapsed group of log lines.
   */
  role?: "captured" | "source" | "sample";
  /** Text that is rendered below the line, such as a repeat count. An annotated line is never removed. */
  annotation?: string;
}

/** A compression stage. It marks or edits lines in `buffer` and never reorders them. */
export type FilterStage = (buffer: LineBuffer) => Promise<void>;

/** Longer lines are hidden from all patterns, which bounds the cost of a match. */
const MAX_MATCHED_LINE_LENGTH = 2000;

export const isBlank = (text: string): boolean => text.trim() === "";

/** Whether a stage may change the text of `line`. */
export const isEditable = ({ removalReason, role, isDiff }: OutputLine): boolean =>
  !removalReason && role !== "captured" && !isDiff;

export const getIndentWidth = (text: string): number => text.length - text.trimStart().length;

/** The lines of an output during compression, with the number of removed lines by reason. */
export class LineBuffer {
  lines: OutputLine[] = [];
  readonly removalCounts = new Map<RemovalReason, number>();
  readonly #longLines = new Map<string, string>();
  /** The command line that printed the output. */
  readonly command: string;

  constructor(command: string) {
    this.command = command;
  }

  async append(texts: readonly string[]): Promise<void> {
    await forEachYielding(texts, (text) => void this.lines.push({ text: this.#maskLongLine(text) }));
  }

  /** Returns the text at `index`, or an empty string if `index` is out of range. */
  getText(index: number): string {
    return (index >= 0 && this.lines[index]?.text) || "";
  }

  /** Like `getText`, but returns a long line instead of its placeholder. The caller must match it in linear time. */
  getUnmaskedText(index: number): string {
    const text = this.getText(index);
    return text.startsWith("\0") ? (this.#longLines.get(text) ?? text) : text;
  }

  /** Returns the consecutive lines from `start` that match `pattern`. */
  takeMatchingLines(start: number, pattern: RegExp): OutputLine[] {
    let end = start;
    while (end < this.lines.length && pattern.test(this.getText(end))) end++;
    return this.lines.slice(start, end);
  }

  async hasLine(pattern: Pick<RegExp, "test">): Promise<boolean> {
    let found = false;
    await forEachYielding(this.lines, ({ text }) => {
      found = pattern.test(text);
      return found ? this.lines.length : 0;
    });
    return found;
  }

  /** Marks `line` as removed, unless it is protected from removal for `reason`. */
  markRemoved(line: OutputLine | undefined, reason: RemovalReason): void {
    if (!line || line.removalReason || line.annotation) return;
    if ((line.role === "captured" && reason !== "library frame") || (line.isDiff && reason !== "repeated")) return;
    line.removalReason = reason;
    this.#updateRemovalCount(line.text, reason, 1);
  }

  /** Reverts `markRemoved`. */
  restore(line: OutputLine): void {
    if (line.removalReason) this.#updateRemovalCount(line.text, line.removalReason, -1);
    line.removalReason = undefined;
  }

  /** Marks the lines from `start` (inclusive) to `end` (exclusive) as removed. */
  markRangeRemoved(start: number, end: number, reason: RemovalReason): void {
    for (let index = start; index < end; index++) this.markRemoved(this.lines[index], reason);
  }

  /** Deletes the marked lines and the extra blank lines after them, so that later stages see the rest as adjacent. */
  async dropRemovedLines(): Promise<void> {
    const keptLines: OutputLine[] = [];
    let followsRemoval = true;
    await forEachYielding(this.lines, (line) => {
      if (line.removalReason) followsRemoval = true;
      else if (!isBlank(line.text)) {
        keptLines.push(line);
        followsRemoval = false;
      } else if (!followsRemoval || keptLines.at(-1)?.text.trim()) keptLines.push(line);
    });
    this.lines = keptLines;
  }

  /** Returns the text of the remaining lines, with task prefixes and annotations. */
  async render(): Promise<string> {
    await this.dropRemovedLines();
    const texts: string[] = [];
    let previousPrefix: string | undefined;
    await forEachYielding(this.lines, ({ text, taskPrefix, annotation }, index) => {
      if (isBlank(text)) return void texts.push(text);
      // A task prefix is rendered only where the task changes.
      const displayPrefix = taskPrefix === previousPrefix ? "" : (taskPrefix ?? "");
      previousPrefix = taskPrefix;
      texts.push(displayPrefix + this.getUnmaskedText(index));
      if (annotation) texts.push(annotation);
    });
    return texts.join("\n").trimEnd();
  }

  #updateRemovalCount(text: string, reason: RemovalReason, delta: number): void {
    if (isBlank(text)) return;
    const count = (this.removalCounts.get(reason) ?? 0) + delta;
    if (count > 0) this.removalCounts.set(reason, count);
    else this.removalCounts.delete(reason);
  }

  /** Replaces a long line with a placeholder that matches no pattern. Output that contains NUL is never filtered. */
  #maskLongLine(text: string): string {
    if (text.length <= MAX_MATCHED_LINE_LENGTH) return text;
    const placeholder = `\0${this.#longLines.size}`;
    this.#longLines.set(placeholder, text);
    return placeholder;
  }
}
