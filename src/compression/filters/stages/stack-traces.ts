import { combineAnchoredPatterns, combinePatterns } from "../../../utils/patterns.ts";
import { forEachYielding } from "../../../utils/yielding.ts";
import { getIndentWidth, type LineBuffer, type OutputLine } from "../line-buffer.ts";

/** A stack frame on a single line. */
const FRAME_PATTERN = combineAnchoredPatterns(
  /\s+at \S.*(?::\d+\)?|\((?:<anonymous>|native|index \d+|Native Method|Unknown Source)\))(?: \{| ~?\[\S+\])?$/,
  /\s+at (?:System|Microsoft|Xunit|NUnit)\.\S+\(.*\)$/,
  /\s*❯ (?:\S+ ){0,3}\S+:\d+:\d+$/,
  // Frames without "at": TAP diagnostics, AVA and the JUnit console.
  /\s+(?:› )?(?:(?:async|new) )?[\w.$<>/[\]]+ ?(?:\[as \w+\] )?\((?:\S+:\d+|<anonymous>|Native Method)\)$/,
  /\s+(?:async )?node:\S+:\d+$/,
  /\s+(?:# |from )?\S+:\d+:in [`'].*'$/,
  /\s*#\d+ +(?:0x[\da-f]+ |\/\S+\(\d+\): )/,
  /\s+\(\w+ [\d.]+\) \S+:\d+: /,
);

/** Directories of runtimes and installed packages. */
export const LIBRARY_PATH_PATTERN = combinePatterns(
  /node_modules\/|[( ](?:node|ext|bun):|\(internal\//,
  /(?:site|dist)-packages\/|\/lib\/python[\d.]+\/|<frozen /,
  /\/gems\/|\/lib\/ruby\/|<internal:|\/vendor\//,
  /\/rustc\/|\.cargo\/registry\//,
  /\/pkg\/mod\/|_testmain\.go|\/(?:go[\d.-]*|libexec)\/src\/(?:runtime|testing|reflect|sync|net|os|time|internal)\//,
  /\/usr\/(?:lib|include|share)\/|\/libsanitizer\/|\/sysdeps\/|\(\/lib\//,
);

const LIBRARY_SYMBOL_PATTERN =
  /^\s+(?:at )?(?:app\/\/)?(?:java|javax|jdk|sun|com\.sun|kotlin|scala|junit|worker\.org\.gradle|org\.(?:junit|opentest4j|hamcrest|assertj|mockito|testng|gradle|springframework|hibernate|eclipse\.jetty|codehaus|apache\.(?:maven|catalina|tomcat|coyote))|System|Microsoft|Xunit|NUnit)\.|\((?:<anonymous>|native|index \d+)\)|__libc_start|in _start |\((?:elixir|ex_unit|stdlib|mix) [\d.]+\)/;

const PYTHON_FRAME_PATTERN = /^[\s|]+File "[^"]+", line \d+, in |^\S.*:\d+: in \S+$/;
const PYTHON_UNDERLINE_PATTERN = /^[\s|]+[~^]+$/;
/** Rust and Go print the function on one line and its file on the next. */
const FRAME_FILE_PATTERN = /^(?:\s+at \S+:\d+:\d+|\t\S+\.(?:go|s):\d+(?: \+0x.*)?)$/;
const FRAME_FUNCTION_PATTERN = /^(?:\s+\d+: +\S|created by \S|[\w./*()[\]-]+\(.*\)$)/;
const RUST_RUNTIME_SYMBOL_PATTERN =
  /^\s+\d+: +(?:0x[\da-f]+ - )?(?:<?(?:std|core|alloc|test)::|_+rust|rust_begin|__libc|_start$|<unknown>$)/;

/** Removes the stack frames outside the user's code. Returns whether the output contains a stack trace. */
export async function removeLibraryFrames(buffer: LineBuffer): Promise<boolean> {
  let hasTrace = false;
  await forEachYielding(buffer.lines, (_line, index) => {
    const lineCount =
      filterTwoLineFrame(buffer, index) || filterPythonFrame(buffer, index) || filterOneLineFrames(buffer, index);
    hasTrace ||= lineCount > 0;
    return Math.max(0, lineCount - 1);
  });
  return hasTrace;
}

// Each function returns the number of lines consumed, or 0 if no such frame starts at `index`.

function filterTwoLineFrame(buffer: LineBuffer, index: number): number {
  const file = buffer.getText(index + 1);
  if (FRAME_FILE_PATTERN.test(file) && FRAME_FUNCTION_PATTERN.test(buffer.getText(index))) {
    if (LIBRARY_PATH_PATTERN.test(file)) buffer.markRangeRemoved(index, index + 2, "library frame");
    return 2;
  }
  if (!RUST_RUNTIME_SYMBOL_PATTERN.test(buffer.getText(index))) return 0;
  buffer.markRemoved(buffer.lines[index], "library frame");
  return 1;
}

function filterPythonFrame(buffer: LineBuffer, index: number): number {
  const frame = buffer.getText(index);
  if (!PYTHON_FRAME_PATTERN.test(frame)) return 0;
  const quotesSource = getIndentWidth(buffer.getText(index + 1)) >= Math.max(4, getIndentWidth(frame) + 2);
  let end = index + (quotesSource ? 2 : 1);
  if (PYTHON_UNDERLINE_PATTERN.test(buffer.getText(end))) buffer.markRemoved(buffer.lines[end++], "source");
  if (LIBRARY_PATH_PATTERN.test(frame)) buffer.markRangeRemoved(index, end, "library frame");
  return end - index;
}

function filterOneLineFrames(buffer: LineBuffer, start: number): number {
  if (!FRAME_PATTERN.test(buffer.getText(start))) return 0;
  const frames = buffer.takeMatchingLines(start, FRAME_PATTERN);
  const libraryFrames = frames.filter(isLibraryFrame);
  // In a trace without user frames, only the top frame identifies the origin of the error.
  if (libraryFrames.length === frames.length && /node_modules|\/gems\/|\/vendor\//.test(buffer.getText(start)))
    libraryFrames.shift();
  for (const line of libraryFrames) {
    // Node.js opens the list of an error's properties at the end of the last frame.
    if (line.text.endsWith(" {") && !line.removalReason && !line.isDiff) line.text = "  {";
    else buffer.markRemoved(line, "library frame");
  }
  return frames.length;
}

const isLibraryFrame = ({ text }: OutputLine): boolean =>
  LIBRARY_PATH_PATTERN.test(text) || LIBRARY_SYMBOL_PATTERN.test(text);
