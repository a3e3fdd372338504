import { combinePatterns } from "../../utils/patterns.ts";
import { formatInvocation, type Invocation } from "../../utils/shell-invocation.ts";
import { removeGlobalOptions } from "./global-options.ts";

/** The kind of output that a command produces, which determines the filters that may run on it. */
export type OutputKind =
  /** No significant output, as from `cd` or `mkdir`. */
  | "silent"
  /** Content that must not change by a byte. */
  | "verbatim"
  /** Short items that no filter matches, such as file names. */
  | "listing"
  /** Search results in the form `file:line:text`. */
  | "matches"
  /** Output of a program named like `export` or `print`. Verbatim unless the program fails. */
  | "report"
  /** Output of an unknown program. Treated as data unless the program fails. */
  | "script"
  /** Output of a server, a batch job or a log viewer. May contain logs or the output of a known tool. */
  | "process"
  /** Output of a test run, build, lint, install or transfer. */
  | "toolLog";

const { raw } = String;

/** Returns the source of an alternation of the whitespace-separated patterns in `words`. */
const joinAlternatives = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;
/** Creates a pattern for a formatted invocation that starts with one of `forms`, followed by a word boundary. */
const createPrefixPattern = (...forms: string[]): RegExp => new RegExp(`^(?:${forms.join("|")})(?: |$)`);

const OPTIONS = raw`(?: -\S+)*`;
const ANY_ARGUMENTS = " (?:.* )?";
const MAKE = raw`(?:g?make|just|task|rake)(?: (?:-[CIfjl]|--(?:directory|file|jobs)) \S+| -\S+| \w+=\S*)*`;
const NPM = raw`(?:npm|pnpm|yarn|bun)(?: (?:-[CFw]|--(?:prefix|filter|cwd|dir|workspace)|workspace) \S+| -\S+)*`;
const CONTAINER_TOOLS = "(?:docker|podman|nerdctl)(?:[ -]compose| buildx| container| image| service)?";
const INTERPRETER = joinAlternatives(
  raw`node tsx ts-node bun deno python[\d.]* ruby perl php elixir Rscript lua bash sh zsh`,
);

const TASK = joinAlternatives(`
  tests? specs? e2e build check lint typecheck type-check types compile ci verify validate coverage format fmt bundle
  tsc all install clean rebuild precommit pre-commit`);
/** `test`, `test:unit` or `unit-test`, but not `test-data` or `print-build`. */
const TASK_NAME = raw`(?!print|show|list|dump)(?:[\w-]+[:_-])?${TASK}(?::\S+|[_-](?!data|list|report|matrix|info)\w+)?`;
/** `run-tests.sh`, `test_cart.py` or `cart.spec.js`, but not `build_report.py`. */
const TASK_SCRIPT = raw`(?:(?:run[_-]?)?(?:all[_-])?(?:tests?|specs?)|build|lint|test_(?!data)\w+|[\w-]+[._-](?:tests?|spec))(?:\.\w+)?`;

/** Creates a pattern that finds one of `words`, also inside a name such as `export_orders.py`. */
const createKeywordPattern = (words: string): RegExp =>
  new RegExp(`(?<![a-z])${joinAlternatives(words)}(?![a-z])`, "i");

const DIRECTORY_PREFIX_PATTERN = / \S*\//g;
const PROCESS_NAME_PATTERN = createKeywordPattern(`
  server? service app api daemon worker start dev up runserver bootRun uvicorn gunicorn flask smoke e2e tests? specs?
  unit integration cov check ci verify build pack dist release setup install bootstrap deploy migrate plan apply
  job batch ingest sync etl pipeline consumer scheduler crawler proxy gateway`);
const REPORT_NAME_PATTERN = createKeywordPattern(`
  print show dump export list cat view read replay render report summary gen generate fake sample data`);

const SILENT_PROGRAMS = joinAlternatives(raw`
  cd pushd popd export unset set source \. true false : test \[ sleep wait kill pkill trap exit mkdir touch rm rmdir
  cp mv ln chmod chown ulimit umask read local shift break continue echo`);

const LOGGING_TOOLS = joinAlternatives(raw`
  vitest jest mocha ava tap tape uvu jasmine karma cypress playwright cucumber(?:-js)? bats prove
  py\.?test(?:-3)? unittest nose2 tox nox behave rspec phpunit paratest pest behat busted
  ctest gotestsum ginkgo invoke-pester
  tsc vue-tsc tsgo svelte-check eslint oxlint biome stylelint markdownlint(?:-cli2?)? ruff mypy pyright basedpyright ty
  pylint flake8 pycodestyle bandit rubocop phpstan psalm phpcs shellcheck golangci-lint staticcheck clang-tidy cppcheck
  hadolint yamllint actionlint pre-commit valgrind
  cc c\+\+ (?:gcc|g\+\+|clang|clang\+\+)(?:-\d+)? gfortran rustc javac kotlinc scalac ghc swiftc
  cmake ninja meson configure node-gyp mvnw? gradlew? ant sbt msbuild xcodebuild
  webpack rollup tsup parcel turbo lerna`);

const PACKAGE_TOOLS = joinAlternatives(raw`
  cargo go deno dotnet mix composer bundle gem pip[\d.]* uv poetry conda mamba micromamba apt(?:-get)? dnf yum apk brew
  swift`);
const PACKAGE_SUBCOMMANDS = joinAlternatives(raw`
  t b check nextest clippy vet doc restore reinstall add remove purge update upgrade sync get deps\.get tidy download create
  fetch pull push init`);
const TERRAFORM = joinAlternatives("terraform tofu terragrunt");
/** Subcommands that have the same meaning for any program. */
const COMMON_SUBCOMMANDS = joinAlternatives("test build lint compile install");

const CONTENT_TOOLS = joinAlternatives(raw`
  z?cat bat tac head tail less more nl sed [gm]?awk cut sort uniq tr paste column fold comm join rev tee xargs seq yes
  z?[ef]?grep rg ag ack jq yq xmllint diff cmp sdiff xxd od hexdump strings base64 \w+sum stat file printenv env
  curl wget https? psql mysql sqlite3 redis-cli mongosh duckdb man objdump readelf nm ldd ps lsof ss tar unzip openssl
  git gh glab svn hg kubectl oc helm aws gcloud az dpkg\S* apt-cache
  prettier black gofmt rustfmt clang-format esbuild json\.tool pydoc tokf tmux ssh eval dmesg`);

/** Arguments that make a tool print data, documentation or a preview instead of its log. */
const DATA_REQUEST_PATTERN = combinePatterns(
  / --(?:help|json|dry-run|just-print|diff|print(?:-config)?|show-?[Cc]onfig|show-only|explain|stdin[\w-]*)(?:[ =]|$)/,
  / (?:--(?:list[\w-]*|gtest_list_tests|collect-only|co|fixtures)|-json|-list|-show\w+)(?:[ =]|$)/,
  / (?:help(?::\S+)?|dependenc(?:y:\w+|ies))(?: |$)/,
  / (?:--(?:[\w-]*format|reporters?|formatter)|-f)[= ](?:json|xml|junit|csv|sarif|checkstyle)/,
);

const LOG_VIEWER_PATTERN = createPrefixPattern(
  `(?:${CONTAINER_TOOLS}|${joinAlternatives("kubectl oc crictl minikube heroku fly flyctl vercel railway pm2 nomad(?:.alloc)?")}) logs`,
  "stern|kubetail|journalctl|aws logs tail|wrangler tail|adb logcat",
);

/** The first matching rule applies. */
const CLASSIFICATION_RULES: Array<[OutputKind, RegExp]> = [
  ["listing", /^\S+ (?:--version|version|-V)$|^(?:node|npm) -v$/],
  [
    "verbatim",
    createPrefixPattern(
      `g?make${ANY_ARGUMENTS}-[npq]`,
      raw`(?:\S*cc|\S*\+\+|clang)${ANY_ARGUMENTS}-(?:E|MM?|S)`,
      `ctest${ANY_ARGUMENTS}-N`,
      `ninja${ANY_ARGUMENTS}-[nt]`,
      raw`vitest list|cmake -(?:E|L\w*)|meson introspect|ruff (?:rule|config|linter)|go doc`,
    ),
  ],
  [
    "silent",
    createPrefixPattern(
      SILENT_PROGRAMS,
      raw`(?:sed|perl)${OPTIONS} -\w?i\S*`,
      `git (?:add|rm|mv|restore|stash(?=$| (?:push|pop|-)))`,
    ),
  ],
  [
    "matches",
    createPrefixPattern(
      `(?:rg|git grep|[ef]?grep(?=${ANY_ARGUMENTS}-[a-zA-Z]*[rR]))${ANY_ARGUMENTS}(?:-[a-zA-Z]*n[a-zA-Z]*|--line-number)`,
    ),
  ],
  ["verbatim", createPrefixPattern(`git${ANY_ARGUMENTS}(?:-p|--patch)`, `find${ANY_ARGUMENTS}-(?:exec|printf)`)],
  [
    "listing",
    createPrefixPattern(
      joinAlternatives("ls find tree du df wc pwd which date whoami uname nproc printf"),
      `git (?:status(?! -v)|branch|init|remote|config|tag|rev-parse|(?:log|diff)${ANY_ARGUMENTS}--(?:oneline|stat|name-only))`,
    ),
  ],
  ["script", createPrefixPattern(raw`(?:mvnw?|gradlew?|sbt)${ANY_ARGUMENTS}(?:exec:\w+|run|bootRun|spring-boot:run)`)],
  [
    "toolLog",
    createPrefixPattern(
      LOGGING_TOOLS,
      `${TERRAFORM}(?: run-all)? (?:init|plan|apply|destroy|refresh|test|validate)`,
      `git (?:clone|fetch|pull|push|commit|merge|rebase|checkout|switch|submodule update|gc)`,
      `${NPM} (?:i|t|add|update|up|uninstall|remove|dedupe|${LOGGING_TOOLS}|(?:run(?:-script)?${OPTIONS} )?${TASK_NAME})`,
      `(?:yarn|bundle|${MAKE})$|${MAKE} ${TASK_NAME}`,
      raw`(?:${PACKAGE_TOOLS}|${CONTAINER_TOOLS})(?: pip| mod| package)? (?:${COMMON_SUBCOMMANDS}|${PACKAGE_SUBCOMMANDS})`,
      raw`(?:node|tsx)${ANY_ARGUMENTS}--test|(?:prettier|black)${ANY_ARGUMENTS}--(?:check|write)|esbuild .*--out\w+=\S+`,
    ),
  ],
  // Inline code prints only what its author requested.
  ["verbatim", createPrefixPattern(raw`${INTERPRETER}(?: -[WXI] \S+| -\S+)*(?: (?:-[cepr]|-pe|-ne|--eval|eval|-)|$)`)],
  ["process", LOG_VIEWER_PATTERN],
  [
    "script",
    createPrefixPattern(`(?:${CONTAINER_TOOLS}|kubectl) (?:run|up)`, `(?:${NPM}|${PACKAGE_TOOLS}) (?:run|start)`),
  ],
  ["verbatim", createPrefixPattern(CONTENT_TOOLS, PACKAGE_TOOLS, CONTAINER_TOOLS, TERRAFORM, "npm", raw`.* \S+\.log`)],
];

/** A script or an unlisted program whose name or subcommand suggests a test run or a build. */
const INFERRED_TOOL_PATTERN = createPrefixPattern(
  raw`(?:${INTERPRETER}(?: -I \S+| -\S+)* (?:\S*/)?)?${TASK_SCRIPT}`,
  raw`(?:${INTERPRETER} )?\S+(?: --\S+=\S+)* ${COMMON_SUBCOMMANDS}`,
);

const formatCanonicalInvocation = (invocation: Invocation): string => formatInvocation(removeGlobalOptions(invocation));

const findListedKind = (text: string): OutputKind | undefined =>
  CLASSIFICATION_RULES.find(([, pattern]) => pattern.test(text))?.[0];

/** Whether a rule names the program, as opposed to the kind being inferred from words in the command. */
export const isListedInvocation = (invocation: Invocation): boolean =>
  findListedKind(formatCanonicalInvocation(invocation)) === classifyInvocation(invocation);

export function classifyInvocation(invocation: Invocation): OutputKind {
  const text = formatCanonicalInvocation(invocation);
  const kind = findListedKind(text) ?? (INFERRED_TOOL_PATTERN.test(text) ? "toolLog" : "script");
  if (kind !== "toolLog" && kind !== "script") return kind;
  if (DATA_REQUEST_PATTERN.test(formatInvocation(invocation))) return "verbatim";
  if (kind === "toolLog") return kind;
  // A saved log and a live log have the same content, so only the command distinguishes them.
  const names = text.replace(DIRECTORY_PREFIX_PATTERN, " ");
  if (REPORT_NAME_PATTERN.test(names)) return "report";
  return PROCESS_NAME_PATTERN.test(names) ? "process" : "script";
}
