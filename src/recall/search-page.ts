import type { HistoryItem } from "../session/history.ts";
import { isFileMutationTool } from "../session/tool-calls.ts";
import { formatPlural, truncateText } from "../utils/format.ts";
import type { Archive } from "./archive.ts";
import { createContextExcerpts, createMatchExcerpts, type Excerpt, findReplacedLineNumbers } from "./hit-excerpts.ts";
import { formatCounterpart, formatOrigin } from "./origin.ts";
import { formatOutdatedWarning } from "./outdated.ts";
import { estimatePageTokens } from "./page-budget.ts";
import { type SearchHit, type SearchResult, searchHistory } from "./search.ts";

/** Each hit first gets this many lines. Tokens that remain then go to further lines, and to context. */
const INITIAL_LINE_COUNT = 3;
const BEST_HIT_INITIAL_LINE_COUNT = 6;
const HITS_WITH_CONTEXT_COUNT = 3;
const MAX_LINE_COUNT_PER_HIT = 60;
const FOOTER_TOKENS = 45;

export interface SearchPage {
  text: string;
  /** Such as "3 of 12 hits". */
  summary: string;
}

interface HitSection {
  hit: SearchHit;
  /** Best first. */
  matchExcerpts: Excerpt[];
  selectedExcerpts: Excerpt[];
}

function formatAge({ history }: Archive, { requestNumber }: HistoryItem): string {
  return `${formatPlural(history.requestCount - requestNumber, "turn")} ago`;
}

async function formatSection(archive: Archive, { hit, matchExcerpts, selectedExcerpts }: HitSection): Promise<string> {
  const { item, mergedItems } = hit;
  const excerpts = selectedExcerpts.toSorted((a, b) => a.lineNumber - b.lineNumber);
  const replacedLineNumbers = findReplacedLineNumbers(archive, item);
  const isOldText = ({ lineNumber }: Excerpt): boolean => replacedLineNumbers.has(lineNumber);
  const header = [
    `id ${item.id}: ${formatOrigin(item, archive.history.cwd)}`,
    item.kind === "toolCall" && !isFileMutationTool(item.call?.name ?? "") && formatCounterpart(item),
    formatAge(archive, item),
    await formatOutdatedWarning(
      archive,
      item,
      excerpts.map(({ text }) => text),
    ),
    excerpts.some(isOldText) && "(old) lines are outdated: this edit replaced them",
    mergedItems[0] && `also in id ${mergedItems[0].id}${mergedItems[1] ? ` and ${mergedItems.length - 1} more` : ""}`,
  ];
  const lines = excerpts.map((excerpt) => {
    const { lineNumber, column, text, isMatch } = excerpt;
    return `${lineNumber}${column > 1 ? `@${column}` : ""}${isOldText(excerpt) ? " (old)" : ""}${isMatch ? ":" : "-"} ${text}`;
  });
  const omittedCount = matchExcerpts.filter((excerpt) => excerpt.isMatch && !excerpts.includes(excerpt)).length;
  const omission = omittedCount > 0 ? [`(${formatPlural(omittedCount, "more line")})`] : [];
  return [`[${header.filter(Boolean).join("; ")}]`, ...lines, ...omission].join("\n");
}

function formatMissingWords({ missingWords }: SearchResult): string[] {
  return missingWords.length > 0 ? [`No match for ${truncateText(missingWords.join(", "), 120)}. Closest hits:`] : [];
}

function createNoMatchPage(query: string): SearchPage {
  const text = `No match for ${JSON.stringify(truncateText(query, 200))} in any message, tool call or result of this session, including compacted, pruned and compressed ones. Try other words, or a part of a name. Lines that pi truncated from a long output may be only in its "Full output" file.`;
  return { text, summary: "no match" };
}

/** The hits for `query`, from `startIndex` on, that fit `maxTokens`. */
export async function createSearchPage(
  archive: Archive,
  query: string,
  startIndex: number,
  maxTokens: number,
): Promise<SearchPage> {
  const result = await searchHistory(archive, query);
  const { hits, isTruncated } = result;
  if (hits.length === 0) return createNoMatchPage(query);
  if (startIndex >= hits.length) throw new Error(`offset must be within 1-${hits.length}, not ${startIndex + 1}.`);
  const preamble = formatMissingWords(result);
  const sectionTexts = new Map<HitSection, string>();
  let remainingTokens = maxTokens - FOOTER_TOKENS - estimatePageTokens(preamble.join());

  /** Adds `excerpt` to the page if it fits. The page's first line is always added. */
  async function addExcerpt(section: HitSection, excerpt: Excerpt | undefined): Promise<boolean> {
    if (section.selectedExcerpts.some(({ lineNumber }) => lineNumber === excerpt?.lineNumber)) return true;
    const selectedExcerpts = section.selectedExcerpts.concat(excerpt ?? []);
    const text = `${await formatSection(archive, { ...section, selectedExcerpts })}\n`;
    const addedTokens = estimatePageTokens(text) - estimatePageTokens(sectionTexts.get(section) ?? "");
    if (addedTokens > remainingTokens && sectionTexts.size > 0) return false;
    remainingTokens -= addedTokens;
    section.selectedExcerpts = selectedExcerpts;
    sectionTexts.set(section, text);
    return true;
  }
  async function addExcerpts(section: HitSection, excerpts: readonly Excerpt[]): Promise<void> {
    for (const excerpt of excerpts) if (!(await addExcerpt(section, excerpt))) return;
  }

  for (const hit of hits.slice(startIndex)) {
    const section: HitSection = { hit, matchExcerpts: createMatchExcerpts(archive, hit), selectedExcerpts: [] };
    const lineCount = sectionTexts.size === 0 ? BEST_HIT_INITIAL_LINE_COUNT : INITIAL_LINE_COUNT;
    if (!(await addExcerpt(section, section.matchExcerpts[0]))) break;
    await addExcerpts(section, section.matchExcerpts.slice(1, lineCount));
  }
  const sections = [...sectionTexts.keys()];
  for (const section of sections) await addExcerpts(section, section.matchExcerpts.slice(0, MAX_LINE_COUNT_PER_HIT));
  for (const section of sections.slice(0, HITS_WITH_CONTEXT_COUNT))
    await addExcerpts(section, createContextExcerpts(section.hit));

  const endIndex = startIndex + sections.length;
  const total = `${hits.length}${isTruncated ? "+" : ""}`;
  const continuation = endIndex < hits.length ? ` More: this query with offset ${endIndex + 1}.` : "";
  const footer = `Hits ${startIndex + 1}-${endIndex} of ${total}.${continuation} To read one, pass its id, alone or with lines or query.`;
  return {
    text: [...preamble, ...sectionTexts.values(), footer].join("\n"),
    summary: `${sections.length} of ${total} ${hits.length === 1 ? "hit" : "hits"}`,
  };
}
