import { extname } from "node:path";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { getItemPart } from "../accounting/items.ts";
import type { Services } from "../accounting/register.ts";
import { formatSource } from "../accounting/sources.ts";
import { resolvePathArgument, writeOutputFile } from "../runtime/output-file.ts";
import { toPlainText } from "../ui/document.ts";
import type { InspectorDependencies } from "./dependencies.ts";
import { type InspectorSnapshot, takeSnapshot } from "./snapshot.ts";
import { buildFullTab } from "./tabs/transcript.ts";

function renderJson({ usage, items }: InspectorSnapshot): string {
  const rows = items.map((item) => {
    const { kind, category, label, tokens, measured, source } = item;
    const part = getItemPart(item);
    const toolCallId = part?.message.role === "toolResult" ? part.message.toolCallId : part?.call?.id;
    const sourceName = source.kind === "unknown" ? undefined : formatSource(source);
    return { kind, category, label, tokens, measured, source: sourceName, toolCallId };
  });
  const document = { version: 1, totalTokens: usage.tokens, contextWindow: usage.contextWindow, items: rows };
  return JSON.stringify(document, undefined, 2);
}

const RENDERERS_BY_EXTENSION: Readonly<Record<string, (snapshot: InspectorSnapshot) => string>> = {
  ".json": renderJson,
  ".md": (snapshot) => toPlainText(buildFullTab(snapshot)),
};

export async function exportContext(
  services: Services,
  ctx: ExtensionContext,
  dependencies: InspectorDependencies,
  pathArgument: string,
): Promise<void> {
  const path = resolvePathArgument(pathArgument, ctx.cwd);
  const renderText = pathArgument && RENDERERS_BY_EXTENSION[extname(path).toLowerCase()];
  if (!renderText)
    throw new Error(
      `expected a file name that ends in .md (the full text) or .json (each item's tokens), got "${pathArgument}"`,
    );
  await writeOutputFile(services.notifier, ctx, path, async () =>
    renderText(await takeSnapshot(services, ctx, dependencies)),
  );
}
