import { globSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";

/** The top-level `command` key of a filter file: one TOML string, or an array of them. */
const COMMAND_KEY_PATTERN = /^[\uFEFF \t]*command[ \t]*=[ \t]*(\[[^\]]*\]|"[^"\n]*"|'[^'\n]*')/m;
const TOML_STRING_PATTERN = /"([^"\n]*)"|'([^'\n]*)'/g;

/** The directory of the user's own filters, resolved as tokf does. */
export function getUserFilterDirectory(): string {
  const { TOKF_HOME, XDG_CONFIG_HOME, APPDATA } = process.env;
  const platformDirectories: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(homedir(), "Library/Application Support"),
    win32: APPDATA,
  };
  const configDirectory = platformDirectories[process.platform] ?? (XDG_CONFIG_HOME || join(homedir(), ".config"));
  return join(TOKF_HOME || join(configDirectory, "tokf"), "filters");
}

/** The command patterns of the filters under `directories`, each as a list of words. */
export const readFilterPatterns = (directories: readonly string[]): string[][] =>
  directories
    .flatMap((directory) => globSync("**/*.toml", { cwd: directory }).map((file) => join(directory, file)))
    .flatMap((file) => [
      ...(COMMAND_KEY_PATTERN.exec(readFileSync(file, "utf8"))?.[1] ?? "").matchAll(TOML_STRING_PATTERN),
    ])
    .map(([, basicString, literalString = ""]) => (basicString ?? literalString).trim().split(/\s+/));

/** Whether `pattern` matches the leading words of `argv`. `*` matches one word, and options in between are skipped. */
export function matchesFilterPattern(
  [program = "", ...words]: readonly string[],
  [path = "", ...args]: readonly string[],
): boolean {
  return (program === "*" || basename(program) === basename(path)) && matchesArguments(words, args);
}

function matchesArguments(words: readonly string[], args: readonly string[]): boolean {
  const [[word, ...remainingWords], [arg, ...remainingArgs]] = [words, args];
  if (word === undefined || arg === undefined) return word === undefined;
  if (word === "*" || word === arg) return matchesArguments(remainingWords, remainingArgs);
  if (!arg.startsWith("-")) return false;
  // The word after an option is its value, unless it is another option or the expected word.
  const [nextArg = "-"] = remainingArgs;
  return matchesArguments(words, remainingArgs.slice(nextArg === word || nextArg.startsWith("-") ? 0 : 1));
}
