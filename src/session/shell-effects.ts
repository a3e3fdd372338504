import { basename, matchesGlob, sep } from "node:path";
import { parse } from "unbash";
import { resolveInputPath } from "../utils/paths.ts";
import { combineAnchoredPatterns } from "../utils/patterns.ts";
import { formatInvocation, type Invocation, visitShellNodes } from "../utils/shell-invocation.ts";

/** What a command line can have done to files, judged from its text alone. */
export interface ShellEffects {
  /** Absolute paths or globs of the files and directories that it writes, moves or deletes. */
  writtenPaths: string[];
  /** Whether it rewrites files that it does not name, as `git stash` or a formatter does. */
  rewritesUnnamedFiles: boolean;
  /** Whether it runs a program whose effects are unknown, such as a script or a test runner. */
  runsUnknownProgram: boolean;
}

/** "changed" is certain, "likely" follows from the command's text, and "possible" only cannot be excluded. */
export type ChangeCertainty = "changed" | "likely" | "possible";

const READ_ONLY_PATTERN = combineAnchoredPatterns(
  /(?:cat|bat|head|tail|less|nl|wc|ls|tree|stat|file|du|df|pwd|cd|pushd|popd|echo|printf|which|type|date|sleep)(?: |$)/,
  /(?:[ef]?grep|rg|ag|find|fd|diff|cmp|sort|uniq|cut|tr|jq|yq|awk|sed|xxd|od|hexdump|basename|dirname)(?: |$)/,
  /(?:true|false|test|\[|set|export|exit|mkdir|touch|chmod|ps|pgrep|lsof|env|uname|realpath|gh)(?: |$)/,
  /git(?: -[Cc] \S+| --\S+)* (?:status|diff|log|show|grep|blame|branch|tag|add|push|fetch|remote|config|ls-\S+|rev-\S+|stash (?:list|show))(?: |$)/,
);
const IN_PLACE_EDITOR_PATTERN = /^(?:g?sed|perl|g?awk|yq|ruby)(?: \S+)*? (?:-[a-zA-Z]*i\S*|--in-?place\S*)(?: |$)/;
const OPERAND_WRITER_PATTERN =
  /^(?:rm|unlink|mv|tee|truncate|dos2unix|sponge|git (?:rm|mv|restore|checkout(?: \S+)* --))(?: |$)/;
const DESTINATION_WRITER_PATTERN = /^(?:cp|install|ln|rsync)(?: |$)/;
const REWRITER_PATTERN = combineAnchoredPatterns(
  /git(?: -[Cc] \S+| --\S+)* (?:checkout(?! -[bB] \S+$)|switch(?! -c \S+$)|reset|stash|pull|merge|rebase|apply|am|cherry-pick|revert|clean)(?: |$)/,
  /(?:patch|apply_patch|black|isort|rustfmt|gofumpt|goimports|clang-format|pre-commit|unzip)(?: |$)/,
  /(?:find|fd|xargs) .*(?:-delete|\b(?:rm|mv|sed|perl)\b)/,
  /(?!git )\S+(?: \S+)*? (?:--write|--fix\S*|--apply|-w|\S*\b(?:fmt|format|fix|codemod|generate)(?::\S+)?)(?: |$)/,
);

const FILE_NAME_PATTERN = /^[^*?{$]*\w\.\w+$/;

/** The last operand is the destination file, or a directory if it has no extension. */
function getCopyDestinations(operands: readonly string[]): string[] {
  const destination = operands.at(-1) ?? "";
  if (FILE_NAME_PATTERN.test(destination)) return [destination];
  return operands.slice(0, -1).map((source) => `${destination}/${basename(source)}`);
}

function addInvocationEffects(effects: ShellEffects, invocation: Invocation, directory: string): void {
  const text = formatInvocation(invocation);
  const operands = invocation.args.filter((arg) => !arg.startsWith("-"));
  const isFormatter = !/^(?:git|patch|apply_patch|unzip|find|fd|xargs)$/.test(invocation.program);
  const addPaths = (paths: string[]): void => {
    effects.writtenPaths.push(...paths.filter(Boolean).map((path) => resolveInputPath(path, directory)));
    // The value of a variable or substitution is unknown.
    effects.rewritesUnnamedFiles ||= paths.some((path) => /^(?:\$[\w{(]|`|\{\})/.test(path));
  };
  if (IN_PLACE_EDITOR_PATTERN.test(text) || OPERAND_WRITER_PATTERN.test(text)) addPaths(operands);
  else if (DESTINATION_WRITER_PATTERN.test(text)) addPaths(getCopyDestinations(operands));
  else if (READ_ONLY_PATTERN.test(text) && !/^(?:find|fd) .*(?:-delete|-exec\S*|-x) /.test(`${text} `)) return;
  // A formatter that is given files changes only those, which `getChangeCertainty` finds by name.
  else if (REWRITER_PATTERN.test(text) && !(isFormatter && FILE_NAME_PATTERN.test(operands.at(-1) ?? "")))
    effects.rewritesUnnamedFiles = true;
  else effects.runsUnknownProgram ||= invocation.program !== "";
}

export function analyzeShellEffects(commandLine: string, cwd: string): ShellEffects {
  const script = parse(commandLine);
  const effects: ShellEffects = {
    writtenPaths: [],
    rewritesUnnamedFiles: false,
    runsUnknownProgram: Boolean(script.errors?.length),
  };
  visitShellNodes(script, cwd, (node, invocation, directory) => {
    if (node.type === "Redirect" && /^&?>[>|]?$/.test(node.operator) && !node.target?.value.startsWith("/dev/"))
      effects.writtenPaths.push(resolveInputPath(node.target?.value ?? "", directory));
    if (invocation) addInvocationEffects(effects, invocation, directory);
  });
  return effects;
}

const coversPath = (writtenPath: string, path: string): boolean =>
  path === writtenPath ||
  path.startsWith(writtenPath + sep) ||
  (/[*?{]/.test(writtenPath) && matchesGlob(path, writtenPath));

/** Whether `commandLine`, which has `effects`, changed the file at the absolute `path`. */
export function getChangeCertainty(
  effects: ShellEffects,
  commandLine: string,
  path: string,
): ChangeCertainty | undefined {
  if (effects.writtenPaths.some((writtenPath) => coversPath(writtenPath, path))) return "changed";
  const mayWrite = effects.runsUnknownProgram || effects.writtenPaths.length > 0;
  if (effects.rewritesUnnamedFiles || (mayWrite && commandLine.includes(basename(path)))) return "likely";
  return effects.runsUnknownProgram ? "possible" : undefined;
}
