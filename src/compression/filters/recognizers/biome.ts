import type { Recognizer } from "../recognizer.ts";

export const biome: Recognizer = {
  signature: /Checked \d+ files? in \d+[mµ]?s\.|\S+ (?:lint|assist)\/\w+\/\w+ .*━{3}/,
  remove: {
    // The message above the patch describes the fix, and `--write` applies it.
    source: [
      {
        line: /^[ \d·]+│/,
        within: {
          from: /^ {2}(?:[iℹ] (?:Safe|Unsafe) fix: |[×✖] Formatter would have printed )/,
          until: /^ {0,2}[^\s\d·]/,
        },
      },
    ],
    boilerplate: [
      /^(?:check|lint|format|ci) ━+$|^ +[×✖] Some (?:errors|warnings) were emitted while running checks\.$/,
    ],
  },
};
