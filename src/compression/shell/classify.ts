import { type Command, type CommandNode, forEachChild, parse, type SyntaxNode } from "unbash";
import { combineAnchoredPatterns } from "../../utils/patterns.ts";
import { formatInvocation, getArgv, isStdoutRedirected, parseInvocation } from "../../utils/shell-invocation.ts";
import { translatePowerShell } from "./powershell.ts";
import { classifyInvocation, isListedInvocation, type OutputKind } from "./programs.ts";

export type Shell = "bash" | "powershell";

/** Filters that forward standard input without selecting lines by content. A file operand prevents a match. */
const PASS_THROUGH_FILTER_PATTERN = combineAnchoredPatterns(
  /(?:head|tail|cat)(?: -[nc] [+-]?\d+| -\S+)*$/,
  /(?:tee|tr -d|cut -c\S*|[ef]?grep (?:-\w+ )*-\w*v\w*|xcbeautify|xcpretty)(?: |$)/,
  /sed(?: -[Eru])* s\S+$/,
);
const SELECTING_FILTER_PATTERN = /^(?:[ef]?grep|sort)(?: |$)/;

/** Programs that execute the argument after `-c` as a command line. */
const SHELL_PROGRAM_PATTERN = /^(?:bash|sh|zsh|dash|script)$/;
const COMMAND_OPTION_PATTERN = /^-[a-z]*c$/;

const ECHO_PROGRAM_PATTERN = /^(?:echo|printf)$/;
const LOOP_NODE_PATTERN = /For|While/;

/** In a compound command, the first of these kinds that occurs applies to the entire output. */
const KIND_PRECEDENCE: readonly OutputKind[] = ["matches", "report", "script", "process", "toolLog", "listing"];

/** Returns the output kind of an entire command line, or "verbatim" if it cannot be parsed. */
export function classifyCommandLine(commandLine: string, shell: Shell = "bash"): OutputKind {
  const source = shell === "powershell" ? translatePowerShell(commandLine) : commandLine;
  if (source === undefined) return "verbatim";
  const script = parse(source);
  return script.errors?.length ? "verbatim" : classifyNode(script);
}

/** Whether `command` runs a tool, process or script, as opposed to printing content or a listing. */
export const producesLogOutput = (command: Command): boolean =>
  ["toolLog", "process", "script"].includes(classifyCommand(command));

/** Whether `command` is a test, build, lint, install or log command that the built-in engine lists by name. */
export const isKnownToBuiltinEngine = (command: Command): boolean =>
  ["toolLog", "process"].includes(classifyCommand(command)) && isListedInvocation(parseInvocation(getArgv(command)));

function classifyCommand(command: Command): OutputKind {
  const invocation = parseInvocation(getArgv(command));
  const { program, args } = invocation;
  if (program === "") return "silent";
  // The output of `echo` is already in the command line, unless it comes from a command substitution.
  if (ECHO_PROGRAM_PATTERN.test(program) && args.some((arg) => /\$\([^(]|`/.test(arg))) return "verbatim";
  const optionIndex = SHELL_PROGRAM_PATTERN.test(program)
    ? args.findIndex((arg) => COMMAND_OPTION_PATTERN.test(arg))
    : -1;
  return optionIndex < 0 ? classifyInvocation(invocation) : classifyCommandLine(args[optionIndex + 1] ?? "");
}

function classifyNode(node: SyntaxNode): OutputKind {
  if (node.type === "Word") return "silent";
  if (node.type === "Pipeline") return classifyPipeline(node.commands);
  let kind = node.type === "Command" ? classifyCommand(node) : classifyChildren(node);
  // A loop that runs no tool is an inline script, and its `echo` output is not in the command line.
  if (LOOP_NODE_PATTERN.test(node.type) && (kind === "silent" || kind === "listing") && containsEcho(node)) {
    kind = "verbatim";
  }
  // Tools also log to standard error, which a redirection of standard output leaves in the result.
  return "redirects" in node && isStdoutRedirected(node.redirects) && kind !== "toolLog" ? "silent" : kind;
}

function containsEcho(node: SyntaxNode): boolean {
  let found = node.type === "Command" && ECHO_PROGRAM_PATTERN.test(node.name?.value ?? "");
  forEachChild(node, (child) => {
    found ||= containsEcho(child);
  });
  return found;
}

function classifyChildren(node: SyntaxNode): OutputKind {
  const kinds = new Set<OutputKind>();
  forEachChild(node, (child) => kinds.add(classifyNode(child)));
  kinds.delete("silent");
  // The output cannot be split by command, so the most conservative kind applies to all of it.
  if (kinds.has("verbatim") || (kinds.size > 1 && (kinds.has("matches") || kinds.has("report")))) return "verbatim";
  // A program that runs after a build is a trial run, not a data source.
  if (kinds.has("script") && (kinds.has("toolLog") || kinds.has("process"))) return "process";
  return KIND_PRECEDENCE.find((kind) => kinds.has(kind)) ?? "silent";
}

function classifyPipeline(commands: readonly CommandNode[]): OutputKind {
  const last = commands.at(-1);
  if (!last) return "silent";
  if (last.type !== "Command" || commands.length === 1 || isStdoutRedirected(last.redirects)) return classifyNode(last);

  const filter = formatInvocation(parseInvocation(getArgv(last)));
  const isPassThrough = PASS_THROUGH_FILTER_PATTERN.test(filter);
  if (!isPassThrough && !SELECTING_FILTER_PATTERN.test(filter)) return classifyNode(last);
  const sourceKind = classifyPipeline(commands.slice(0, -1));
  // Every line that a filter selected from a log was requested.
  return isPassThrough || sourceKind === "matches" || sourceKind === "listing" ? sourceKind : "verbatim";
}
