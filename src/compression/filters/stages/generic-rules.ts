import { filterYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import type { FormatRules } from "../recognizer.ts";
import { hasErrorIndicator } from "../severity.ts";
import { PASSING_TEST_RULES, TEST_TOTALS_PATTERN } from "./passing-tests.ts";

const STEP_VERBS =
  "Building|Checking|Cloning|Collecting|Compiling|Copying|Downloaded|Downloading|Extracting|Fetching|Generating|Installing|Linking|Loading|Preparing|Pulling|Resolving|Scanning|Unpacking";
/** An error word in a file name such as `error.c` does not count. */
const NO_ERROR = String.raw`(?!.*(?:\b(?:[Ee]rror|[Ww]arning|[Ff]ailed|[Cc]annot|[Nn]ot?|[Mm]issing)\b(?![./_-]\w)|ERROR|WARN|FAIL|[Dd]eprecat|[Mm]ismatch|[Ss]kipp|[Rr]etrying|timed out))`;

const COUNTER_PATTERN = /^\[ *\d+\/\d+\] /;

/** Rules that rely on appearance alone. They are off under a known test runner, where such lines are test output. */
export const HEURISTIC_RULES: FormatRules = {
  remove: {
    passing: PASSING_TEST_RULES,
    progress: [
      // A step in progress is redundant once the outcome is known. Text after a colon would be a finding.
      {
        line: new RegExp(`^\\s*(?:${STEP_VERBS}) ${NO_ERROR}(?!.*: )`),
        minMatches: 8,
        keepOutliers: true,
        keep: "last",
      },
      // The start of a test or step, if another line has its result.
      {
        line: /^\W*(\w.*?)(?: \.{3}|:)? (?:started|STARTED)\.*$/,
        before: /\b(?:started|passed|failed|skipped|ok|STARTED|PASSED|FAILED|SKIPPED|OK)\b|^$/,
        repeatedBy: /^\W*(\w.*?)(?: \.{3}|:)? (?:passed|failed|skipped|ok|PASSED|FAILED|SKIPPED|OK)(?:[ .]|$)/,
        minMatches: 4,
      },
      // A runner that counts tests as they start. The totals report the results.
      {
        line: new RegExp(`${COUNTER_PATTERN.source}(?!.*(?:: | \\(|\\b[A-Z]{4,}\\b))`),
        unless: hasErrorIndicator,
        before: COUNTER_PATTERN,
        requires: TEST_TOTALS_PATTERN,
        minMatches: 20,
        keepOutliers: true,
      },
    ],
  },
};

const SCRIPT_BANNER_PATTERN = /^> (@?[\w./-]+)@\d\S* [\w:.-]+(?: \/\S+)?$/;

/** npm and pnpm print a banner for each script. With several packages, only the banner attributes the output. */
async function removeSinglePackageBanners(buffer: LineBuffer): Promise<void> {
  const banners = await filterYielding(buffer.lines, ({ text }) => SCRIPT_BANNER_PATTERN.test(text));
  const packages = new Set(banners.map(({ text }) => SCRIPT_BANNER_PATTERN.exec(text)?.[1]));
  if (packages.size === 1) for (const line of banners) buffer.markRemoved(line, "boilerplate");
}

/** Rules that apply to every tool. */
export const COMMON_RULES: FormatRules = {
  preprocess: removeSinglePackageBanners,
  remove: {
    progress: [
      // The numbered steps of Ninja, Meson, CMake's makefiles, SwiftPM and yarn.
      {
        line: new RegExp(`^\\[ *\\d+(?:/\\d+|%)\\] (?:${STEP_VERBS}|Built target|Consolidate) ${NO_ERROR}(?!.*: )`),
        keepOutliers: true,
        keep: "last",
      },
      // One character per test. The failures are reported in full below.
      {
        line: /^(?=.{0,40}\.{3})[.FESsxX*·]{8,}(?: +\d+ \/ \d+ \( *\d+%\)| +\[ *\d+%\])?$/,
        requires: TEST_TOTALS_PATTERN,
      },
      { line: /\d%\|[█▏▎▍▌▋▊▉ #\d]+\||[█━]{10} +\d|\[[=#]{5,200}>? *\] +\d/, keep: "last" },
    ],
    boilerplate: [
      // A horizontal rule, unless it can be part of a compared value. A short rule saves no tokens.
      {
        line: /^\s*(?:([-=_*~#─━═⎯—])\1{39,}|(?:[-=_] ){20,}[-=_]?) ?$/,
        outside: { from: /\b(?:expected|actual|received|but was|want|got)\b *[:<"'`[]/i, until: /^$/ },
      },
      // npm's banner for a package without a name.
      { line: /^> [\w:.-]+$/, before: /^> \S/, after: /^$/ },
      /^npm notice(?: ?$| New \w+ version of npm | Changelog: | To update run: | Run npm install -g npm@)/,
      /^npm (?:error|ERR!)(?:$| A complete log of this run)/,
      /^\(Use `node --trace-\w+ \.\.\.` to show where the warning was created\)$/,
      /^g?make(?:\[\d+\])?: Leaving directory /,
      { line: /^g?make(?:\[\d+\])?: Entering directory /, before: /^g?make(?:\[\d+\])?: |^\[ *\d+%\]/ },
    ],
  },
  trim: [
    // A title keeps two characters of its rule.
    [/^([-=_*!⎯])\1{5,} (\S.{0,300}?) \1{5,}$/, "$1$1 $2"],
    [/ ([─━])\1{5,200} ?$/, ""],
  ],
};
