import { estimateImageTokens } from "../accounting/estimate.ts";
import type { HistoryItem } from "../session/history.ts";
import { isFileMutationTool } from "../session/tool-calls.ts";
import { formatPlural } from "../utils/format.ts";
import { yieldIfDue } from "../utils/yielding.ts";
import type { Archive, ImageBlock } from "./archive.ts";
import { findMatchingLines } from "./match-pattern.ts";
import { formatCounterpart, formatOrigin } from "./origin.ts";
import { formatOutdatedWarning } from "./outdated.ts";
import { estimatePageTokens, truncateToTokens } from "./page-budget.ts";
import type { RecallRequest } from "./protocol.ts";
import { searchItem } from "./search.ts";

/** Reserved for the outdated warning and the continuation hint. */
const NOTICE_TOKENS = 70;
const MIN_BODY_TOKENS = 30;
const LINES_PER_BATCH = 8192;

export interface ItemPage {
  text: string;
  images: ImageBlock[];
  /** Such as "read src/cart.ts, 40 of 120 lines". */
  summary: string;
  /** Whether nothing that was requested is left for a later page. */
  isComplete: boolean;
}

export interface PageOptions {
  maxTokens: number;
  signal?: AbortSignal;
}

/** Counted from 1, and inclusive. */
interface LineRange {
  firstLine: number;
  column: number;
  lastLine: number;
}

function parseLineRange(lines: string, lineCount: number): LineRange {
  const [, first, column = 1, separator, last] =
    /^L?(\d+)(?:@(\d+))?(-|–|,|:|\.\.|to)?L?(\d+)?$/i.exec(lines.replace(/\s|^all$/g, "") || "1-") ?? [];
  const range = {
    firstLine: Math.max(1, Number(first)),
    column: Math.max(1, Number(column)),
    lastLine: Math.min(lineCount, Number(last ?? (separator ? lineCount : first))),
  };
  if (range.firstLine <= range.lastLine) return range;
  throw new Error(`lines must be a range such as "5-9" within 1-${lineCount}, not ${JSON.stringify(lines)}.`);
}

/** The offset of each line, followed by the offset that a further line would have. */
async function findLineOffsets(text: string): Promise<number[]> {
  const offsets = [0];
  for (let index = text.indexOf("\n"); index >= 0; index = text.indexOf("\n", index + 1))
    if (offsets.push(index + 1) % LINES_PER_BATCH === 0) await yieldIfDue();
  offsets.push(text.length + 1);
  return offsets;
}

/** The ascending numbers of the lines that match `pattern` or `query`. Undefined if the request has neither. */
async function findLineNumbers(
  archive: Archive,
  item: HistoryItem,
  { pattern, query }: RecallRequest,
  signal: AbortSignal | undefined,
): Promise<Uint32Array | undefined> {
  if (pattern) return (await findMatchingLines(archive.getText(item), pattern, signal)).map((index) => index + 1);
  return query ? searchItem(archive, item, query) : undefined;
}

/** Selects the lines that fit `maxTokens`. `next` is the position of the first character that does not fit. */
function fillPage(
  getLine: (lineNumber: number) => string,
  { firstLine, column, lastLine }: LineRange,
  matchingLineNumbers: Uint32Array | undefined,
  maxTokens: number,
): { lines: string[]; next?: string } {
  const lines: string[] = [];
  let remainingTokens = maxTokens;
  for (let index = 0; index < (matchingLineNumbers?.length ?? lastLine - firstLine + 1); index++) {
    const lineNumber = matchingLineNumbers?.[index] ?? firstLine + index;
    const startColumn = lineNumber === firstLine ? column : 1;
    const prefix = matchingLineNumbers ? `${lineNumber}: ` : "";
    const line = getLine(lineNumber).slice(startColumn - 1);
    remainingTokens -= estimatePageTokens(`${prefix}${line}\n`);
    if (remainingTokens < 0 && lines.length > 0) return { lines, next: `${lineNumber}` };
    const fittingText = remainingTokens < 0 ? truncateToTokens(line, maxTokens) : line;
    lines.push(prefix + fittingText);
    if (fittingText.length < line.length) return { lines, next: `${lineNumber}@${startColumn + fittingText.length}` };
  }
  return { lines };
}

/** The leading images that fit `maxTokens`. */
function selectImages(images: readonly ImageBlock[], maxTokens: number): { images: ImageBlock[]; tokens: number } {
  const selection = { images: [] as ImageBlock[], tokens: 0 };
  for (const image of images) {
    const tokens = selection.tokens + estimateImageTokens(image);
    if (tokens > maxTokens) break;
    selection.images.push(image);
    selection.tokens = tokens;
  }
  return selection;
}

/** One page of the original of `item`. */
export async function createItemPage(
  archive: Archive,
  item: HistoryItem,
  request: RecallRequest,
  { maxTokens, signal }: PageOptions,
  hasOrigin = true,
): Promise<ItemPage> {
  const { history } = archive;
  const text = await archive.loadText(item);
  const offsets = await findLineOffsets(text);
  const lineCount = offsets.length - 1;
  const range = parseLineRange(request.lines ?? `${request.offset ?? 1}-`, lineCount);
  const matchingLineNumbers = (await findLineNumbers(archive, item, request, signal))?.filter(
    (lineNumber) => lineNumber >= range.firstLine && lineNumber <= range.lastLine,
  );

  const origin = hasOrigin ? [`id ${item.id}: ${formatOrigin(item, history.cwd)}`, formatCounterpart(item)] : [];
  const availableTokens = maxTokens - NOTICE_TOKENS - estimatePageTokens(origin.join("; "));
  const allImages = matchingLineNumbers || range.firstLine > 1 || range.column > 1 ? [] : archive.getImages(item);
  const { images, tokens: imageTokens } = selectImages(allImages, availableTokens);
  const getLine = (lineNumber: number): string => text.slice(offsets[lineNumber - 1], (offsets[lineNumber] ?? 0) - 1);
  const bodyTokens = Math.max(MIN_BODY_TOKENS, availableTokens - imageTokens);
  const { lines, next } = fillPage(getLine, range, matchingLineNumbers, bodyTokens);

  const unprefixedLines = matchingLineNumbers ? lines.map((line) => line.replace(/^\d+: /, "")) : lines;
  const warning = await formatOutdatedWarning(archive, item, unprefixedLines);
  const header = [...origin, warning].filter(Boolean).join("; ");
  const rangeLineCount = range.lastLine - range.firstLine + 1;
  const body = lines.length > 0 ? lines.join("\n") : `None of the ${rangeLineCount} lines matches.`;
  const rangeEnd = range.lastLine < lineCount ? range.lastLine : "";
  const total = matchingLineNumbers
    ? `${matchingLineNumbers.length} lines match`
    : `${formatPlural(lineCount, "line")} in all`;
  const filterHint = matchingLineNumbers ? ` and the same ${request.pattern ? "pattern" : "query"}` : "";
  const omittedImageCount = allImages.length - images.length;
  const footers = [
    omittedImageCount > 0 && `[${formatPlural(omittedImageCount, "image")} omitted: too few tokens are free]`,
    next && `[${total}. Continue with id ${request.id}, lines "${next}-${rangeEnd}"${filterHint}]`,
  ].filter(Boolean);
  return {
    text: [header ? `[${header}]\n${body}` : body, ...footers].join("\n\n"),
    images,
    summary: `${formatOrigin(item, history.cwd)}, ${lines.length} of ${formatPlural(lineCount, "line")}`,
    isComplete: footers.length === 0,
  };
}

/** Like `createItemPage`, but a tool call's arguments are followed by its result, which the model usually needs. */
export async function retrieveItem(
  archive: Archive,
  item: HistoryItem,
  request: RecallRequest,
  options: PageOptions,
): Promise<ItemPage> {
  // A marker or stub is next to its call, so the model needs no origin, and receives exactly the original.
  const isCitedInContext = request.id !== item.id || archive.getLocation(item) === "pruned";
  const page = await createItemPage(archive, item, request, options, !isCitedInContext);
  const { kind, call, counterpart: result } = item;
  const maxTokens = options.maxTokens - estimatePageTokens(page.text);
  const isRangeRequest = request.lines !== undefined || request.offset !== undefined;
  if (kind !== "toolCall" || !result || isFileMutationTool(call?.name ?? "") || isRangeRequest) return page;
  if (!page.isComplete || maxTokens < 2 * NOTICE_TOKENS) return page;
  const resultPage = await createItemPage(archive, result, { ...request, id: result.id }, { ...options, maxTokens });
  return { ...resultPage, text: `${page.text}\n\n${resultPage.text}` };
}
