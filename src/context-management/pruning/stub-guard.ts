import { readFile } from "node:fs/promises";
import type { ToolCall } from "../../host/types.ts";
import { PRUNED_OLD_TEXT } from "../../session/content-refs.ts";
import { getHistoryItemText, type SessionHistory } from "../../session/history.ts";
import { RECALL_TOOL_NAME } from "../../session/original-output.ts";
import { isFileMutationTool, resolveCallPath } from "../../session/tool-calls.ts";

/** A stub with any id, or the stub of an edit or write without its recall hint. */
const STUB_PATTERN = new RegExp(
  String.raw`\[pruned(?:[: ][^\n]{0,250}?${RECALL_TOOL_NAME}(?: \d+)?|: (?:edit|write) text(?:, [\d.]+[kM]? tokens)?)\]`,
  "g",
);

function collectStrings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(collectStrings) : [];
}

function findStubs({ name, arguments: args }: ToolCall): string[] {
  return collectStrings(args).flatMap((text) =>
    isFileMutationTool(name) && text.trim() === PRUNED_OLD_TEXT ? PRUNED_OLD_TEXT : (text.match(STUB_PATTERN) ?? []),
  );
}

/**
 * Why `call` must not run, if the model has copied a stub into its arguments. Text that the edited file or a user
 * message already contains is real content.
 */
export async function getBlockReason(call: ToolCall, { cwd, items }: SessionHistory): Promise<string | undefined> {
  const stubs = call.name === RECALL_TOOL_NAME ? [] : findStubs(call);
  if (stubs.length === 0) return undefined;
  const path = isFileMutationTool(call.name) ? resolveCallPath(call, cwd) : undefined;
  const realTexts = [
    path === undefined ? "" : await readFile(path, "utf8").catch(() => ""),
    ...items.filter(({ kind }) => kind === "user").map(getHistoryItemText),
  ];
  const copiedStub = stubs.findLast((stub) => !realTexts.some((text) => text.includes(stub)));
  return (
    copiedStub &&
    `The ${call.name} call was blocked and changed nothing: ${copiedStub} is a placeholder for text pruned from this conversation, not file content. ` +
      `Repeat the call with the real text. To get the pruned text, read the file or call ${RECALL_TOOL_NAME} with the placeholder's id.`
  );
}
