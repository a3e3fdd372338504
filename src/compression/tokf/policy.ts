import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Command, type ParsedScript, parse } from "unbash";
import { formatInvocation, getArgv, parseInvocation } from "../../utils/shell-invocation.ts";
import { isKnownToBuiltinEngine, producesLogOutput } from "../shell/classify.ts";
import type { ShellSettings } from "../tool-wrapper.ts";
import { collectCommands, collectNodes, getForegroundCommands } from "./segments.ts";
import { getUserFilterDirectory, matchesFilterPattern, readFilterPatterns } from "./user-filters.ts";

export interface WrapRequest {
  command: string;
  cwd: string;
  hasTimeout: boolean;
  isProjectTrusted: boolean;
  /** Under the `auto` engine, commands that the built-in engine knows are wrapped only for the user's own filters. */
  prefersBuiltinEngine: boolean;
  shellSettings: ShellSettings;
}

/** `offsets` are the start offsets of the program names that tokf may wrap. */
export type WrapPlan = { offsets: ReadonlySet<number> } | { rejectionReason: string };

/** tokf runs a command of its own for these, which ignores further arguments. */
const REPLACED_COMMAND_PATTERN = /^(?:git status|docker (?:ps|images)|kubectl get pods|gh (?:pr|issue) list)$/;
/** tokf starts programs directly, so it does not see the aliases and functions that these builtins can define. */
const NAME_DEFINING_BUILTIN_PATTERN = /^(?:alias|source|\.|eval|hash|enable)$/;
/** Builtins that change neither name resolution nor the working directory. */
const SAFE_PREFIX_BUILTIN_PATTERN = /^(?:set|shopt|export|ulimit|umask|)$/;
/** Any other `shellPath` can be a wrapper that runs commands elsewhere, or a shell that always reads a startup file. */
const SYSTEM_SHELL_PATTERN = /^(?:(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/bin\/(?:ba|da)?sh|.*[\\/]bash\.exe)$/;
const MAX_DIRECTORY_COUNT = 64;

const getProgramName = (command: Command): string => getArgv(command)[0] ?? "";

/** Why a name in `script` could resolve differently under tokf, or `tokf` not resolve at all. */
function getScriptRejection(script: ParsedScript): string | undefined {
  if (script.errors?.length) return "cannot be parsed";
  if (collectNodes(script).some(({ type }) => type === "Function")) return "defines a function";
  for (const command of collectCommands(script)) {
    const name = getProgramName(command);
    if (name === "tokf" || NAME_DEFINING_BUILTIN_PATTERN.test(name)) return `calls ${name}`;
    if ([...command.prefix, ...command.args].some((word) => word.type === "Assignment" && word.name === "PATH"))
      return "sets PATH";
  }
  return undefined;
}

function getShellRejection({ shellPath, commandPrefix = "" }: ShellSettings): string | undefined {
  if (shellPath && !SYSTEM_SHELL_PATTERN.test(shellPath)) return `shellPath ${shellPath} is not a system shell`;
  if (process.env.BASH_ENV) return "BASH_ENV can define aliases and functions";
  const prefix = parse(commandPrefix);
  const unsafeName = collectCommands(prefix)
    .map(getProgramName)
    .find((name) => !SAFE_PREFIX_BUILTIN_PATTERN.test(name));
  const reason = getScriptRejection(prefix) ?? (unsafeName && `calls ${unsafeName}`);
  return reason && `shellCommandPrefix ${reason}`;
}

/** Every directory in which one of `commands` can run, or undefined if that is not known in advance. */
function getWorkingDirectories(commands: Command[], cwd: string): string[] | undefined {
  // A `cd` can fail or be skipped, so each one can start from any directory reached so far.
  let directories = [cwd];
  for (const command of commands) {
    const { program, args } = parseInvocation(getArgv(command));
    if (program !== "cd" && program !== "pushd") continue;
    const [target = "~"] = args;
    if (/^[-~]|[$`*?[{]/.test(target) || directories.length > MAX_DIRECTORY_COUNT) return undefined;
    directories = [...directories, ...directories.map((directory) => resolve(directory, target))];
  }
  return directories;
}

/** tokf's own filters truncate patches and long listings without a notice, so they apply only to logs. */
const isFilterable = (command: Command): boolean =>
  producesLogOutput(command) || REPLACED_COMMAND_PATTERN.test(formatInvocation(parseInvocation(getArgv(command))));

function selectCommands(script: ParsedScript, filterPatterns: string[][], prefersBuiltinEngine: boolean): Command[] {
  const hasUserFilter = (command: Command): boolean =>
    filterPatterns.some((pattern) => matchesFilterPattern(pattern, getArgv(command)));
  // The built-in engine skips a result that tokf has filtered in part, so one known command decides for the whole line.
  const usesOnlyUserFilters =
    prefersBuiltinEngine &&
    collectCommands(script).some((command) => isKnownToBuiltinEngine(command) && !hasUserFilter(command));
  return getForegroundCommands(script)
    .filter((command) => hasUserFilter(command) || (!usesOnlyUserFilters && isFilterable(command)))
    .filter((command) => !(`BASH_FUNC_${getProgramName(command)}%%` in process.env));
}

/** Decides which segments of a command line tokf may wrap. */
export function planWrapping(request: WrapRequest): WrapPlan {
  const { command, cwd, isProjectTrusted } = request;
  if (request.hasTimeout) return { rejectionReason: "the call has a timeout, and a killed tokf prints nothing" };
  const script = parse(command);
  const scriptRejection = getScriptRejection(script);
  const rejectionReason = scriptRejection ? `the command ${scriptRejection}` : getShellRejection(request.shellSettings);
  if (rejectionReason) return { rejectionReason };

  const directories = getWorkingDirectories(collectCommands(script), cwd);
  if (!directories) return { rejectionReason: "the working directory is not known in advance" };
  // tokf loads `.tokf` from its working directory without confirmation, and a filter can run any command.
  const projectDirectories = directories.map((directory) => join(directory, ".tokf")).filter(existsSync);
  const untrustedDirectory = projectDirectories.find((path) => !isProjectTrusted || !path.startsWith(join(cwd, "/")));
  if (untrustedDirectory) return { rejectionReason: `${untrustedDirectory} is not in a trusted project` };

  const filterDirectories = [...projectDirectories.map((path) => join(path, "filters")), getUserFilterDirectory()];
  const commands = selectCommands(script, readFilterPatterns(filterDirectories), request.prefersBuiltinEngine);
  if (commands.length === 0)
    return { rejectionReason: "the output is needed verbatim, or the built-in engine handles it" };
  return { offsets: new Set(commands.flatMap(({ name }) => name?.pos ?? [])) };
}
