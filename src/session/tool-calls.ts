import type { ToolCall } from "../host/types.ts";
import { createExcerpt } from "../utils/format.ts";
import { resolveInputPath } from "../utils/paths.ts";

export const isShellTool = (toolName: string): boolean => toolName === "bash" || toolName === "powershell";

/** The tools whose arguments are known well enough to replay, and to stub without breaking their schema. */
export const isFileMutationTool = (toolName: string): boolean => toolName === "edit" || toolName === "write";

/** The path argument as the model typed it. */
export const getCallPath = (call: ToolCall | undefined): string | undefined =>
  [call?.arguments?.path, call?.arguments?.file_path].find((path) => typeof path === "string");

export function resolveCallPath(call: ToolCall | undefined, cwd: string): string | undefined {
  const path = getCallPath(call);
  return path === undefined ? undefined : resolveInputPath(path, cwd);
}

/** The command line of a shell tool call. */
export function getCallCommand(call: ToolCall | undefined): string | undefined {
  const command: unknown = call && isShellTool(call.name) ? call.arguments?.command : undefined;
  return typeof command === "string" ? command : undefined;
}

/**
 * Equal for two calls exactly if they request the same operation: the same tool with the same command line, or with
 * the same resolved path and other arguments. A shell call's timeout is ignored.
 */
export function getCallIdentity(call: ToolCall, cwd: string): string {
  const { path: _path, file_path: _filePath, ...otherArguments } = call.arguments ?? {};
  const sortedArguments = Object.entries(otherArguments)
    .filter(([, value]) => value !== null)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify([call.name, getCallCommand(call)?.trim() ?? [resolveCallPath(call, cwd), sortedArguments]]);
}

/** Removes a leading `cd` and trailing output trimming: `cd app && npm test 2>&1 | tail` becomes `npm test`. */
const abbreviateCommand = (command: string): string =>
  createExcerpt(command.slice(0, 1000).replace(/^\s*cd +("[^"]*"|'[^']*'|\S+) *(&&|;)/, "")).replace(
    /( 2>&1)?( ?\| ?(head|tail)( [-\w+ ]*)?)?$/,
    "",
  );

/** `path` relative to `cwd` if it is inside it. */
export const formatPath = (path: string, cwd: string): string =>
  path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path.replace(/^\.\//, "");

/** The call's command, pattern, path or first string argument. */
function formatCallSubject(call: ToolCall, cwd: string): string {
  const { command, pattern, ...otherArguments } = call.arguments ?? {};
  if (typeof command === "string") return abbreviateCommand(command);
  const subject = [pattern, getCallPath(call), ...Object.values(otherArguments)].find(
    (value) => typeof value === "string",
  );
  return createExcerpt(formatPath(subject ?? "", cwd));
}

/** For display only, such as `read src/cart.ts`. Different calls can share a label: compare `getCallIdentity`. */
export const formatCallLabel = (call: ToolCall, cwd: string): string =>
  `${createExcerpt(call.name)} ${formatCallSubject(call, cwd)}`.trimEnd();

/** One argument per line. Strings are not escaped, because escaped code is unreadable. */
export function formatArguments(value: unknown, name = ""): string {
  if (typeof value === "object" && value !== null && Object.keys(value).length > 0)
    return Object.entries(value)
      .map(([key, member]) => formatArguments(member, name ? `${name}.${key}` : key))
      .join("\n");
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  return name ? `${name}:${text.includes("\n") ? "\n" : " "}${text}` : "";
}
