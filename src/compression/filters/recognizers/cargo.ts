import type { Recognizer } from "../recognizer.ts";

/** cargo, rustc, clippy and Rust's test harness. */
export const cargo: Recognizer = {
  signature:
    / +(?:Compiling|Checking|Downloaded) [\w-]+ v\d| +Finished [`\w]+ (?:profile )?\[|test result: \w+\. \d|error\[E\d{4}\]: | +--> \S+\.rs:\d/,
  capturedOutput: [{ from: /^---- .+ stdout ----$/, until: /^(?:thread '.*panicked at |failures:$|successes:$)/ }],
  remove: {
    passing: [/^test .+ \.\.\. ok$|^ +PASS \[ *[\d.]+s\] /],
    progress: [
      /^ +(?:Compiling|Checking|Documenting|Downloaded|Downloading|Fresh) [\w-]+ v\d|^ +Downloading crates \.\.\.$/,
      /^running \d+ tests?$/,
      { line: /^ +Finished `?test`? /, before: /^ +Running / },
    ],
    repeated: [
      { line: /^test (.+) \.\.\. FAILED$/, repeatedBy: /^---- (.+) stdout ----$/ },
      { line: /^ {4}(\S.*)$/, within: { from: /^failures:$/, until: /^$/ }, repeatedBy: /^---- (.+) stdout ----$/ },
      // The URL ends in the lint name, which the next line repeats.
      { line: /^ += help: for further information visit https:/, before: /^ += note: `#\[\w+\(clippy::/ },
    ],
    boilerplate: [
      /^(?:failures:|stack backtrace:)$|^note: (?:run with `RUST_BACKTRACE=1`|Some details are omitted, run with)/,
      /^For more information about (?:this|an) error, try /,
      /^warning: build failed, waiting for other jobs to finish\.\.\.$|^ += help: to override `-D warnings` add /,
      /^ *--> \/rustc\//,
    ],
  },
  trim: [
    [/^ += note: `#\[\w+\(([\w:]+)\)\]` (?:\(part of \S+\) )?on by default$/, "  = $1"],
    [/^ += help: for further information visit https:\S+index\.html#(\w+)$/, "  = clippy::$1"],
    [/^( +Running .+) \(target\/\S+\)$/, "$1"],
    [/; 0 measured; 0 filtered out; finished in [\d.]+s$/, ""],
  ],
};
