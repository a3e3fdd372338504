import { forEachChild, parse, type SyntaxNode } from "unbash";
import { resolveInputPath } from "../../../utils/paths.ts";
import { getArgv } from "../../../utils/shell-invocation.ts";

/** A shell pipeline that prints lines of one file unchanged, apart from line numbers. */
export interface ViewerCommand {
  path: string;
  /** The 1-based range that it selects. `endLine` is `Infinity` for the end of the file. */
  startLine: number;
  endLine: number;
  isNumbered: boolean;
  /** Whether it is a `grep` with context lines, whose range is unknown. */
  isSearch: boolean;
}

const VIEWER_PROGRAM_PATTERN = /^(?:cd [^;&|\n]+&& *)?(?:cat|head|nl|sed -n|grep|rg) /;
/** Redirections, substitutions and conditionals make the output's origin uncertain. */
const UNSUPPORTED_SYNTAX_PATTERN = /[<>`]|\$\(|\|\|/;
const FILE_OPERAND_PATTERN = /^[^*?${]*(?:\w\.\w+|file)$/;
const CONTEXT_OPTION_PATTERN = /^-n?[ABC]\d*$/;
const DEFAULT_HEAD_LINE_COUNT = 10;

/** The `argv` of each command of each pipeline. */
function listPipelines(node: SyntaxNode): string[][][] {
  if (node.type === "Command") return [[getArgv(node)]];
  const pipelines: string[][][] = [];
  forEachChild(node, (child) => pipelines.push(...listPipelines(child)));
  return node.type === "Pipeline" ? [pipelines.flat()] : pipelines;
}

function parseRange(command: string): Pick<ViewerCommand, "startLine" | "endLine"> | undefined {
  const head = /^head(?: -n ?(\d+)| -(\d+))?$/.exec(command);
  if (head) return { startLine: 1, endLine: Number(head[1] ?? head[2] ?? DEFAULT_HEAD_LINE_COUNT) };
  const [, start, end] = /^sed -n (\d+),(\d+|\$)p$/.exec(command) ?? [];
  return start ? { startLine: Number(start), endLine: Number(end) || Infinity } : undefined;
}

function isContextSearch([program, ...args]: readonly string[]): boolean {
  const options = args.filter((arg) => arg.startsWith("-"));
  return (
    (program === "grep" || program === "rg") &&
    args.filter((arg) => !/^(?:-|\d+$)/.test(arg)).length === 1 &&
    options.some((option) => CONTEXT_OPTION_PATTERN.test(option)) &&
    options.every((option) => CONTEXT_OPTION_PATTERN.test(option) || /^-[nEFiw]+$/.test(option))
  );
}

function parsePipeline(
  [source = [], filter, ...otherFilters]: string[][],
  directory: string,
): ViewerCommand | undefined {
  const [file = "", argv] = [source.at(-1), source.slice(0, -1)];
  const filterRange = filter ? parseRange(filter.join(" ")) : { startLine: 1, endLine: Infinity };
  if (!FILE_OPERAND_PATTERN.test(file) || !filterRange || otherFilters.length > 0) return undefined;
  const viewer = { path: resolveInputPath(file, directory), ...filterRange, isNumbered: false, isSearch: false };
  const command = argv.join(" ");
  if (/^(?:cat|cat -n|nl -ba)$/.test(command)) return { ...viewer, isNumbered: command !== "cat" };
  if (isContextSearch(argv) && filterRange.startLine === 1)
    return { ...viewer, isSearch: true, isNumbered: argv.some((arg) => /^-\w*n/.test(arg)) };
  const range = filter ? undefined : parseRange(command);
  return range && { ...viewer, ...range };
}

/** The viewers that `commandLine` consists of, apart from `cd`; none if it also runs anything else. */
export function parseViewerCommands(commandLine: string, cwd: string): ViewerCommand[] {
  if (!VIEWER_PROGRAM_PATTERN.test(commandLine) || UNSUPPORTED_SYNTAX_PATTERN.test(commandLine)) return [];
  const viewers: ViewerCommand[] = [];
  let directory = cwd;
  for (const pipeline of listPipelines(parse(commandLine))) {
    const [program, operand = "~"] = pipeline[0] ?? [];
    const viewer = parsePipeline(pipeline, directory);
    if (program === "cd") directory = resolveInputPath(operand, directory);
    else if (viewer) viewers.push(viewer);
    else return [];
  }
  return viewers;
}
