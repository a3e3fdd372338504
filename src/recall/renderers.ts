import type { MessageRenderer, Theme, ToolDefinition } from "@mariozechner/pi-coding-agent";
import { type Component, Container, Text, truncateToWidth } from "@mariozechner/pi-tui";
import type { TSchema } from "typebox";
import type { ContentBlocks } from "../host/types.ts";
import { getContentText, toContentBlocks } from "../session/content-refs.ts";
import { sanitizeText } from "../ui/sanitize.ts";
import { createExcerpt, sanitizeLine } from "../utils/format.ts";
import { normalizeRequest, type RecalledMessageDetails, type RecallResultDetails } from "./protocol.ts";

/** pi shares this object between the two renderers of one call. */
interface RenderState {
  summary?: string;
}

/** `getLine` is called for each frame, so it can depend on a result that arrives later. */
const createLineComponent = (getLine: () => string): Component => ({
  render: (width) => [truncateToWidth(getLine(), width, "…")],
  invalidate: () => undefined,
});

const createContentComponent = (content: ContentBlocks, theme: Theme): Component =>
  new Text(theme.fg("toolOutput", sanitizeText(getContentText(content))), 0, 0);

function formatRequest(args: unknown): string {
  const { query, id, lines, pattern, offset } = normalizeRequest(args);
  const parts = [id && `id ${id}`, query && `"${query}"`, pattern && `/${pattern}/`, lines && `lines ${lines}`];
  return createExcerpt(
    [parts.filter(Boolean).join(" ") || "list", offset && `from ${offset}`].filter(Boolean).join(" "),
  );
}

/** One line for a call and its outcome. pi's expand key displays what the model received. */
export const TOOL_RENDERERS: Pick<
  ToolDefinition<TSchema, Partial<RecallResultDetails> | undefined, RenderState>,
  "renderCall" | "renderResult"
> = {
  renderCall: (args, theme, { state }) =>
    createLineComponent(
      () =>
        `${theme.fg("toolTitle", theme.bold("recall"))} ${theme.fg("accent", formatRequest(args))}${state.summary ?? ""}`,
    ),
  renderResult({ content, details }, { expanded }, theme, { state, isError }) {
    const summary = details?.summary ?? createExcerpt(getContentText(content));
    state.summary = theme.fg(isError ? "error" : "muted", ` · ${sanitizeLine(summary)}`);
    return expanded ? createContentComponent(content, theme) : new Container();
  },
};

export const renderRecalledMessage: MessageRenderer<RecalledMessageDetails> = (
  { content, details },
  { expanded },
  theme,
) =>
  expanded
    ? createContentComponent(toContentBlocks(content), theme)
    : createLineComponent(() => theme.fg("muted", ` Restored to the context: ${sanitizeLine(details?.origin ?? "")}`));
