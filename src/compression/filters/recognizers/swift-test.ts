import type { Recognizer } from "../recognizer.ts";

/** XCTest and Swift Testing. On macOS, Swift Testing starts each line with a private-use symbol. */
export const swiftTest: Recognizer = {
  signature: /Test (?:[Cc]ase|Suite) '.+' (?:started|passed|failed)|\S{1,2} +Test run (?:started\.$|with \d+ test)/,
  capturedOutputAbove: { from: /^Test Case '.+' failed /, until: /^Test Case '/ },
  remove: {
    passing: [
      /^Test [Cc]ase '.+' passed (?:on '.+' )?\([\d.]+ seconds\)\.?$/,
      /^\S{1,2} +(?:Test (?!run with \d)|Suite ).+ passed after [\d.]+ seconds\.$/,
      // The outermost suite has the totals of the run.
      {
        line: /^Test Suite '(?!(?:All|Selected) tests').+' passed at /,
        before: /^\s+Executed [1-9]\d* tests?, with 0 failures /,
        requires: /^Test Suite '(?:All|Selected) tests' (?:passed|failed) /,
      },
      {
        line: /^\s+Executed [1-9]\d* tests?, with 0 failures /,
        after: /^Test Suite '(?!(?:All|Selected) tests').+' passed at /,
        requires: /^Test Suite '(?:All|Selected) tests' (?:passed|failed) /,
      },
    ],
    progress: [
      // A start line is kept above test output, and for a test without a result.
      { line: /^Test Case '.+' started(?: at [\d :.-]+|\.)$/, before: /^Test Case '.+' (?:passed|failed|skipped) / },
      { line: /^Test [Ss]uite '.+' started (?:at|on) /, before: /^Test (?:[Ss]uite|[Cc]ase) '/ },
      {
        line: /^\S{1,2} +((?:Test|Suite) .+) started\.$/,
        repeatedBy: /^\S{1,2} +((?:Test|Suite) .+?)(?: with \d+ test cases?)? (?:passed|failed) after /,
      },
    ],
  },
};
