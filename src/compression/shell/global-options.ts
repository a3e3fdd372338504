import { type Invocation, parseInvocation } from "../../utils/shell-invocation.ts";

const createWordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

/** Programs that accept options before their subcommand. */
const PROGRAMS = createWordSet(`
  git npm pnpm yarn bun deno cargo go dotnet swift mix composer bundle gem pip pip3 uv poetry conda mamba micromamba
  apt apt-get dnf yum apk brew docker docker-compose podman podman-compose nerdctl crictl kubectl oc minikube aws
  terraform tofu terragrunt heroku fly flyctl pm2 adb bazel bazelisk flutter dart stack cabal`);

/** Subcommands that take options and a subcommand of their own. */
const COMMAND_GROUPS = createWordSet("compose buildx container image service pip mod package run-all");

/** Includes the subcommands that print data, so that they are not mistaken for the value of a flag. */
const SUBCOMMANDS = createWordSet(`
  add apply bisect blame branch build cat-file check checkout ci clippy clone commit compile config describe destroy diff
  dlx doc download exec explain fetch get grep info init inspect install lint list log logcat logs ls merge nextest
  outdated output plan ps pull push query rebase refresh remote remove restore rev-parse run search show start stash
  state status submodule switch sync tag test tree up update upgrade validate version vet view why`).union(
  COMMAND_GROUPS,
);

/** Matches `PROGRAM OPTION` if the option takes a value, which can be spelled like a subcommand: `kubectl -n logs`. */
const VALUE_OPTION_PATTERN =
  /^(?:\S+ (?:-[CF]|--(?:namespace|context|cluster|user|profile|project(?:-name|-directory)?|file|filter|prefix|workspace|cwd|dir|directory|config|app))|(?:kubectl|oc) -n|(?:docker|podman|nerdctl)\S* -[cfpH]|npm -w)$/;

const isOption = (word: string | undefined): boolean => /^[-+]./.test(word ?? "");

/** Returns the index of the subcommand after the options at `startIndex`, or undefined if there is no known one. */
function findSubcommandIndex({ program, args }: Invocation, startIndex: number): number | undefined {
  let index = startIndex;
  while (isOption(args[index])) {
    const [option = "", next = ""] = args.slice(index, index + 2);
    const hasSeparateValue =
      VALUE_OPTION_PATTERN.test(`${program} ${option}`) ||
      !(/^\+|=/.test(option) || isOption(next) || SUBCOMMANDS.has(next));
    index += hasSeparateValue ? 2 : 1;
  }
  return SUBCOMMANDS.has(args[index] ?? "") ? index : undefined;
}

/** Removes the options that precede a subcommand: `kubectl -n shop logs cart` becomes `kubectl logs cart`. */
export function removeGlobalOptions(invocation: Invocation): Invocation {
  const { program, args } = invocation;
  if (!PROGRAMS.has(program)) return invocation;
  const subcommands: string[] = [];
  let remainingIndex = 0;
  do {
    const index = findSubcommandIndex(invocation, remainingIndex);
    if (index === undefined) break;
    subcommands.push(args[index] as string);
    remainingIndex = index + 1;
  } while (COMMAND_GROUPS.has(subcommands.at(-1) as string));
  // The result can start with a launcher, as in `pnpm --filter web exec vitest`.
  return parseInvocation([program, ...subcommands, ...args.slice(remainingIndex)]);
}
