import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";

const TAPE_TITLE_PATTERN = /^# (?!SKIP|TODO|(?:tests|pass|fail) +\d|ok$)\S/;
const PROVE_TITLE_PATTERN = /^\S+\.t \.{2,} $/;
const PASSING_LINE_PATTERN = /^(?:ok \d[^#]*|1\.\.\d+)$/;

/** tape and prove print the name of a test or file above its assertions. Removes the name if all of them passed. */
async function removePassingTitles(buffer: LineBuffer): Promise<void> {
  // Under other runners, a comment is test output.
  const titlePattern = (await buffer.hasLine(/^# pass {2}\d/)) ? TAPE_TITLE_PATTERN : PROVE_TITLE_PATTERN;
  await forEachYielding(buffer.lines, ({ text }, start) => {
    if (!titlePattern.test(text)) return 0;
    // A parent test has no assertions between its title and that of its first subtest.
    const titlesEnd = start + buffer.takeMatchingLines(start, titlePattern).length;
    const end = titlesEnd + buffer.takeMatchingLines(titlesEnd, PASSING_LINE_PATTERN).length;
    if (end > titlesEnd && /^(?:# \S|ok$|$)/.test(buffer.getText(end))) {
      buffer.markRangeRemoved(start, titlesEnd, "passing");
    }
    return end - start - 1;
  });
}

/** The Test Anything Protocol, as printed by node:test, tape, bats and Perl. */
export const tap: Recognizer = {
  signature: /TAP version \d+$| *1\.\.\d+$/,
  preprocess: removePassingTitles,
  remove: {
    passing: [
      /^ *ok \d+(?: (?!.*# *(?:SKIP|TODO|skip|todo))|$)/,
      // The result line repeats the test name.
      { line: /^ *# Subtest: (.+)$/, repeatedBy: /^ *(?:not )?ok \d+ - (.+?)(?: # .*)?$/ },
    ],
    progress: [{ line: /^1\.\.\d+$/, before: /^ok$/ }],
    // tape's stack trace repeats the name of the assertion and its `at` field.
    repeated: [
      { line: /^ +Error: (.+)$/, after: /^ +stack: \|-$/, repeatedBy: /^not ok \d+ (.+)$/ },
      { line: /^ +at (\S.*)$/, repeatedBy: /^ +at: (.+)$/ },
    ],
    boilerplate: [
      /^(?:TAP version \d+| +1\.\.\d+| +---| +\.\.\.)$/,
      /^ +(?:duration_ms: [\d.]+|type: '(?:test|suite)'|failureType: '(?:testCodeFailure|subtestsFailed)')$/,
      /^ +(?:code: 'ERR_TEST_FAILURE'|stack: \|-)$/,
      { line: /^ +code: 'ERR_ASSERTION'$/, keep: "first" },
      /^# (?:(?:suites|duration_ms) [\d.]+|(?:cancelled|skipped|todo) 0)$/,
    ],
  },
};
