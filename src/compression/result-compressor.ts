import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Services } from "../accounting/register.ts";
import type { ToolResultMessage } from "../host/types.ts";
import { getCompressionIndex } from "../session/compression-index.ts";
import { saveCompression, saveOriginal } from "../session/original-output.ts";
import { runAbortable } from "../utils/yielding.ts";
import { type CompressedResult, compressShellResult, type ShellCall } from "./compress-result.ts";

export { isCompressible } from "./compress.ts";

type TextBlock = Extract<ToolResultMessage["content"][number], { type: "text" }>;

/**
 * Compresses one shell result, in three steps around the `message_end` handlers of other extensions, which can redact
 * it. They see all text that the model receives, and the original is stored only if they leave that text intact.
 */
export class ResultCompressor {
  private readonly services: Services;
  private readonly call: Pick<ShellCall, "command" | "shell">;
  /** pi applies the replacements of all `message_end` handlers to this object. */
  private readonly message: ToolResultMessage;
  private hasFullText = false;
  private compressed: (CompressedResult & { block: TextBlock }) | undefined;

  constructor(services: Services, call: Pick<ShellCall, "command" | "shell">, message: ToolResultMessage) {
    this.services = services;
    this.call = call;
    this.message = message;
  }

  /** A full log is compressed before all `message_end` handlers, because its early lines are new to them. */
  async handleMessageStart(
    getFullText: (block: TextBlock) => string | undefined,
    ctx: ExtensionContext,
  ): Promise<void> {
    const block = findOutputBlock(this.message);
    const fullText = block && getFullText(block);
    if (fullText === undefined) return;
    this.hasFullText = true;
    this.message.content = await this.compressContent(this.message, ctx, fullText);
  }

  /** Other output is compressed after the earlier handlers, so that its original has their edits. */
  async handleMessageEnd(message: ToolResultMessage, ctx: ExtensionContext): Promise<object | undefined> {
    const content = this.hasFullText ? message.content : await this.compressContent(message, ctx);
    if (!this.compressed) return undefined;
    const { id, savedTokens } = this.compressed.original;
    saveCompression(this.services.pi, { originalId: id, savedTokens });
    return { message: { ...message, content } };
  }

  /** Must be called after pi has persisted the result. */
  async storeOriginal(ctx: ExtensionContext): Promise<void> {
    if (!this.compressed) return;
    const { original, text, block } = this.compressed;
    // No handler has seen a full log, so even one that only copies the block may be a redactor.
    const isIntact = this.message.content.some(
      (part) => part.type === "text" && part.text.includes(text) && (part === block || !this.hasFullText),
    );
    if (!isIntact) return;
    const { pi, tracker } = this.services;
    const storedOriginal = getCompressionIndex((await tracker.syncBranch(ctx)).entries).getOriginal(original.id);
    if ((await storedOriginal?.loadText()) !== original.text) await saveOriginal(pi, original, ctx);
  }

  /** Returns `message.content` itself if it is to stay unchanged, as after an abort. */
  private async compressContent(
    message: ToolResultMessage,
    { signal }: ExtensionContext,
    fullText?: string,
  ): Promise<ToolResultMessage["content"]> {
    const { content, isError } = message;
    const block = findOutputBlock(message);
    if (!block || signal?.aborted) return content;
    const call = { ...this.call, isError, text: block.text, fullText };
    const compressed = await runAbortable(signal, () => compressShellResult(call)).catch((error: unknown) => {
      if (!signal?.aborted) throw error;
    });
    if (!compressed) return content;
    this.compressed = { ...compressed, block: { ...block, text: compressed.text } };
    return content.with(content.indexOf(block), this.compressed.block);
  }
}

/** Other extensions can add blocks before or after the output. */
const findOutputBlock = ({ content }: ToolResultMessage): TextBlock | undefined =>
  content.filter((part) => part.type === "text").toSorted((a, b) => b.text.length - a.text.length)[0];
