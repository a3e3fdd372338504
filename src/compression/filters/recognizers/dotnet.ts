import type { Recognizer } from "../recognizer.ts";

export const dotnet: Recognizer = {
  signature: / {2}Determining projects to restore\.\.\.|(?:Passed|Failed)! {2}- Failed: /,
  remove: {
    passing: [/^ {2}Passed \S.* \[[\d< .]+m?s\]$/],
    progress: [
      /^ {2}(?:Determining projects to restore|All projects are up-to-date|Restored \S+ \()|^Starting test execution/,
    ],
    boilerplate: [/^(?:Microsoft \(R\) |Copyright \([cC]\) Microsoft|MSBuild version |VSTest version |Time Elapsed )/],
  },
};
