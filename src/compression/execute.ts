import type { BashToolDetails } from "@mariozechner/pi-coding-agent";
import { isProjectExplicitlyTrusted } from "../host/environment.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import { findExecutable } from "../utils/paths.ts";
import type { RewriteResult } from "./tokf/verify.ts";
import type { ShellExecution, ShellToolResult } from "./tool-wrapper.ts";

const loadTokfRewriter = createLazyImport(() => import("./tokf/rewrite.ts"));

async function rewriteCommand(execution: ShellExecution, prefersBuiltinEngine: boolean): Promise<RewriteResult> {
  const { shell, input, shellSettings, signal, ctx } = execution;
  if (shell !== "bash") return { rejectionReason: `the shell is ${shell}` };
  const tokfPath = findExecutable("tokf");
  if (!tokfPath) return { rejectionReason: "tokf is not on PATH" };
  return (await loadTokfRewriter()).rewriteWithTokf(tokfPath, {
    command: input.command,
    cwd: ctx.cwd,
    hasTimeout: Boolean(input.timeout),
    isProjectTrusted: isProjectExplicitlyTrusted(ctx),
    prefersBuiltinEngine,
    shellSettings,
    signal,
  });
}

/** The command wrapped in `tokf run`, or undefined if it must run as typed. */
export async function getTokfCommand(
  execution: ShellExecution,
  prefersBuiltinEngine: boolean,
): Promise<string | undefined> {
  const rewrite = await rewriteCommand(execution, prefersBuiltinEngine);
  if ("command" in rewrite) return rewrite.command;
  if (process.env.PI_VERBOSE === "1")
    process.stderr.write(`context-keeper: not using tokf: ${rewrite.rejectionReason}\n`);
  return undefined;
}

/** Returns the replacement for a truncated result's `text`, if any. */
type ResultExpander = (text: string, isError: boolean, details: BashToolDetails) => Promise<string | undefined>;

/** Runs the command as typed. If pi truncates the result, `expand` can replace its text. */
export async function runAndExpand(execution: ShellExecution, expand: ResultExpander): Promise<ShellToolResult> {
  let lastDetails: BashToolDetails | undefined;
  const expandText = async (text: string, isError: boolean): Promise<string> =>
    (lastDetails?.truncation && !execution.signal?.aborted && (await expand(text, isError, lastDetails))) || text;

  const result = await execution
    .run(execution.input.command, (details) => {
      lastDetails = details;
    })
    // The tool throws its result text on a timeout, and on pi 0.73 also on a non-zero exit code.
    .catch(async (error: unknown) => {
      if (error instanceof Error) error.message = await expandText(error.message, true);
      throw error;
    });
  const [block] = result.content;
  if (block?.type === "text") block.text = await expandText(block.text, "isError" in result && result.isError === true);
  return result;
}
