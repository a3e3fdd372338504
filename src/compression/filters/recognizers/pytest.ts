import type { Recognizer } from "../recognizer.ts";
import { LIBRARY_PATH_PATTERN } from "../stages/stack-traces.ts";
import { FAILURE_TITLE_PATTERN, filterFailureReports } from "./pytest-failures.ts";

/** After a fatal signal, Python lists frames innermost first, and with no comma before "in". */
const CRASH_FRAME_PATTERN = /^ {2}File "[^"]+", line \d+ in \S+$/;

export const pytest: Recognizer = {
  signature:
    /=+ (?:test session starts|FAILURES|ERRORS|short test summary info|warnings summary) =+$|(?:=+ )?\d+ (?:passed|failed|errors?)[\w, ]* in [\d.]+s/,
  // pytest's headings fill the terminal width, unlike a heading that a test prints.
  capturedOutput: [
    { from: /^-+ Captured \w+ \w+ -+$/, until: /^(?=.{40})(?:_+ .+ _+|=+ .+ =+|-+ (?:coverage:|generated) .+ -+)$/ },
  ],
  capturedOutputAbove: { from: /^FAILED(?: +\[ *\d+%\])?$/, until: /^\S+\.py::/ },
  preprocess: filterFailureReports,
  remove: {
    passing: [/^\S+::\S.* PASSED(?: +\[ *\d+%\])?$|^(?:\[gw\d+\] \[ *\d+%\] )?PASSED \S+::/],
    progress: [
      // With xdist, a test is listed when it starts and again with its result.
      { line: /^(\S+\.py::.*\S) $/, repeatedBy: /^\[gw\d+\] \[ *\d+%\] [A-Z]+ (.*\S) ?$/ },
      /^\[gw\d+\] (?:\w+ )?Python \d|^gw0 (?:I|\[\d+\]) \/ |^scheduling tests via /,
      /^(?:\S+\.py )?[.sxX]+ +\[ *\d+%\]$/,
      // In an interrupted run, only this line identifies the file with a failure.
      { line: /^(?:\S+\.py )?[.FEsxX]+ +\[ *\d+%\]$/, requires: /^(?:=+ )?\d+ \w+.* in [\d.]+s/ },
    ],
    // The innermost frame is kept, because it names the native code that crashed.
    "library frame": [
      {
        line: new RegExp(`(?=${CRASH_FRAME_PATTERN.source}).*(?:${LIBRARY_PATH_PATTERN.source})`),
        after: CRASH_FRAME_PATTERN,
      },
    ],
    repeated: [{ line: /^\S+\.py::(?:\w+::)*(.+) (?:FAILED|ERROR) +\[ *\d+%\]$/, repeatedBy: FAILURE_TITLE_PATTERN }],
    boilerplate: [
      /^(?:=+ (?:test session starts|short test summary info) =+$|platform \w+ -- Python |-- Docs: https:)/,
      {
        line: /^(?:(?:cachedir|rootdir|configfile|testpaths|plugins|asyncio|benchmark): |hypothesis profile )/,
        within: { from: /^platform /, until: /^$/ },
      },
      /^E +(?:Use -v+ to get (?:more|the full) diff|Omitting \d+ identical items, use -vv to show)?$/,
      /^(?:self|\w+) = <[\w.]+ (?:object at 0x[\da-f]+|testMethod=\w+)>$/,
      /^Hint: make sure your test modules\/packages have valid Python names\.$/,
    ],
  },
  trim: [[/^([E>]) {7}/, "$1 "]],
};
