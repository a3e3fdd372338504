import { basename } from "node:path";
import { type Command, forEachChild, type Redirection, type SyntaxNode } from "unbash";
import { resolveInputPath } from "./paths.ts";
import { combineAnchoredPatterns } from "./patterns.ts";

/** A program and its arguments, without launchers such as `npx`, `timeout` and `python -m`. */
export interface Invocation {
  program: string;
  args: string[];
}

/** Matches a launcher with the options and operands that precede the launched program. */
const LAUNCHER_PATTERN = combineAnchoredPatterns(
  /(?:sudo|command|exec|nohup|time|stdbuf|xvfb-run|unbuffer|corepack|xcrun)(?: -\S+)*/,
  /(?:env|cross-env)(?: -u \S+| -\S+| \w+=\S*)*/,
  /nice(?: -n \S+| -\S+)*/,
  /timeout(?: -[ks] \S+| -\S+)* \S+/,
  /(?:npx|bunx|pnpx|uvx|(?:npm|pnpm|yarn) (?:exec|dlx))(?: (?:-p|--package) \S+| -\S*)*/,
  /(?:uv|poetry|pipenv|pdm|hatch|conda|micromamba) run(?: (?:-[np]|--(?:with|extra|group|project|directory|package|python)) \S+| -\S+)*/,
  /(?:bundle|composer) exec/,
  /(?:python[\d.]*|py|coverage run)(?: -[WX] \S+| -[^m\s]\S*)* -m/,
  /(?:c8|nyc)(?: -\S+)*(?! report)/,
  /docker(?:[ -]compose)? exec(?: -[euw] \S+| -\S+)* \S+/,
);
const LAUNCHER_PREFIX_PATTERN = new RegExp(`${LAUNCHER_PATTERN.source} `);

/** Bounds the cost of a pattern match. Later arguments do not affect classification. */
const MAX_FORMATTED_CHARS = 1000;

/** Joins the program and its arguments with spaces. Whitespace inside a word becomes `_`, so patterns can count words. */
export const formatInvocation = ({ program, args }: Invocation): string =>
  [program, ...args]
    .map((word) => word.slice(0, 100).replace(/\s/g, "_") || "_")
    .join(" ")
    .slice(0, MAX_FORMATTED_CHARS);

export const getArgv = ({ name, args }: Command): string[] =>
  name ? [name.value, ...args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))] : [];

export function parseInvocation([path = "", ...args]: string[]): Invocation {
  const invocation = { program: basename(path).replace(/@[\w.^~-]+$|\.(?:exe|cmd|bat)$/, ""), args };
  const launcher = LAUNCHER_PREFIX_PATTERN.exec(formatInvocation(invocation))?.[0];
  return launcher ? parseInvocation(args.slice(launcher.split(" ").length - 2)) : invocation;
}

/** Whether standard output is redirected to a file, and therefore absent from the tool result. */
export const isStdoutRedirected = (redirects: readonly Redirection[]): boolean =>
  redirects.some(
    (redirect) =>
      redirect.type === "Redirect" &&
      /^&?>[>|]?$/.test(redirect.operator) &&
      (redirect.descriptor === undefined || ("value" in redirect.descriptor && redirect.descriptor.value === 1)) &&
      !/^\/dev\/(?:std|tty|fd)/.test(redirect.target?.value ?? ""),
  );

/** Visits each node of `script` in source order, with the directory to which the `cd` commands so far lead from `cwd`. */
export function visitShellNodes(
  script: SyntaxNode,
  cwd: string,
  visit: (node: SyntaxNode, invocation: Invocation | undefined, directory: string) => void,
): void {
  let directory = cwd;
  const visitNode = (node: SyntaxNode): void => {
    const invocation = node.type === "Command" ? parseInvocation(getArgv(node)) : undefined;
    if (invocation?.program === "cd") directory = resolveInputPath(invocation.args.at(-1) ?? "~", directory);
    visit(node, invocation, directory);
    forEachChild(node, visitNode);
  };
  visitNode(script);
}
