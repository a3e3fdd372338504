import { BranchState } from "../../src/accounting/branch-state.ts";
import { Archive } from "../../src/recall/archive.ts";
import { normalizeRequest } from "../../src/recall/protocol.ts";
import { answerRequest } from "../../src/recall/tool.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

/** A session with shorthands for the entries that recall reads. Its working directory is `/project`. */
export class RecallSession extends SessionBuilder {
  private readonly branch = new BranchState("/project");

  addCall(name: string, args: unknown, result = "ok", isError = false): this {
    return this.addResponse("", [{ name, args, result, isError }]);
  }

  addBash(command: string, output: string, exitCode = 0): this {
    const status = exitCode ? `\n\nCommand exited with code ${exitCode}` : "";
    return this.addCall("bash", { command }, output + status, exitCode !== 0);
  }

  addEdit(path: string, oldText: string, newText: string, isError = false): this {
    return this.addCall("edit", { path, edits: [{ oldText, newText }] }, isError ? "No match." : "Edited.", isError);
  }

  /** A bash result that was compressed, with the marker id `id`. */
  addCompressedBash(command: string, original: string, id: string): this {
    this.addResponse("", [], {
      with: { content: [{ type: "toolCall", id, name: "bash", arguments: { command } }], stopReason: "toolUse" },
    });
    this.entry("custom", { customType: "context-keeper:original", data: { version: 1, id, text: original } });
    const data = { version: 1, originalId: id, savedTokens: 1 };
    this.entry("custom", { customType: "context-keeper:compression", data });
    const content = [{ type: "text", text: `[Cut lines; context_recall ${id}]` }];
    return this.message({ role: "toolResult", toolCallId: id, toolName: "bash", content, isError: false }, 10);
  }

  pruneLastResult(stubId: string): this {
    const { timestamp, toolCallId } = this.entries.at(-1).message;
    const prune = { [`result:${timestamp}:${toolCallId}`]: `[pruned: result; context_recall ${stubId}]` };
    this.entry("custom", { customType: "context-keeper:prune", data: { version: 1, prune } });
    return this;
  }

  /** Compacts everything so far. */
  compact(summary = "Summary."): this {
    const firstKeptEntryId = this.addUserMessage("Continue.").entries.at(-1).id;
    this.entry("compaction", { summary, firstKeptEntryId, tokensBefore: this.tokens });
    return this;
  }

  getBranch() {
    for (const entry of this.entries.slice(this.branch.entries.length)) this.branch.applyEntry(entry);
    return this.branch;
  }

  getArchive() {
    return new Archive(this.getBranch());
  }

  getItems(kind: string) {
    return this.getArchive().history.items.filter((item) => item.kind === kind);
  }

  getLastId(kind = "toolResult") {
    return this.getItems(kind).at(-1).id;
  }

  async recall(request: object, maxTokens = 20_000) {
    return (await answerRequest(this.getArchive(), normalizeRequest(request), { maxTokens }))?.text;
  }
}

export const generateLines = (lineCount: number, formatLine: (lineNumber: number) => string) =>
  Array.from({ length: lineCount }, (_, index) => formatLine(index + 1)).join("\n");

/** The first hit of a search page. */
export const getFirstHit = (page: string) => page.slice(page.indexOf("[id ")).split("\n\n")[0];
