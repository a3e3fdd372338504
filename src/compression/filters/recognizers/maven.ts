import type { Recognizer } from "../recognizer.ts";

export const maven: Recognizer = {
  signature: /\[INFO\] (?:Scanning for projects\.\.\.|BUILD (?:SUCCESS|FAILURE)|--- [\w.-]+:\S+ .*---)$/,
  remove: {
    passing: [/^\[INFO\] Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: /],
    progress: [
      // The heading identifies a goal that did not run.
      { line: /^\[INFO\] --- \S+ .*---$/, before: /^(?!\[\w+\] .*(?:[Ss]kipp|No tests|Nothing to))/ },
      /^(?:\[INFO\] )?Download(?:ing|ed) from [\w.-]+: |^Progress \(\d+\): /,
      /^\[INFO\] (?:Scanning for projects|Copying \d+ resource|skip non existing resourceDirectory )/,
      /^\[INFO\] (?:Changes detected|Recompiling the module|Compiling \d+ source|Using (?:auto detected|'[\w-]+' encoding)|Deleting \/)/,
      { line: /^\[INFO\] Running [\w.$]+$/, before: /^\[[A-Z]+\] Tests run: / },
    ],
    boilerplate: [
      /^\[(?:INFO|ERROR|WARNING)\] *(?:-{8,}(?:[<[] \S+ [>\]]-+)?|T E S T S|Results:|from \S*pom\.xml)?$/,
      /^\[INFO\] (?:Total time|Finished at): /,
      /^\[ERROR\] (?:To see the full stack trace|Re-run Maven using|For more information about the errors|\[Help \d\] http|-> \[Help \d\]$|Please refer to )/,
    ],
  },
};
