import { basename, dirname } from "node:path";
import { formatPath } from "../../../session/tool-calls.ts";
import { formatPlural, truncateText } from "../../../utils/format.ts";
import type { KnownFile } from "../files/known-files.ts";
import { takeWithinBudget } from "./excerpt.ts";
import type { SummaryInput } from "./input.ts";

const HEADING = "# Other files\nRead a file before you edit it.";
const MAX_SYMBOL_COUNT = 12;
const MAX_OUTLINE_COUNT = 100;
/** The share of the section that is reserved for the names of files without an outline. */
const NAMES_RATIO = 0.45;

const DECLARATION_PATTERNS: readonly RegExp[] = [
  /^\s{0,4}(?:(?:export|default|public|private|protected|internal|static|abstract|final|async|pub(?:\(\w+\))?|data|sealed)\s+)*(?:function\*?|class|interface|enum|struct|trait|type|def|fn|fun|func(?: \([^)]*\))?|module|record)\s+([\p{L}_$][\p{L}\d_$]*)/u,
  /^(?:export |pub )(?:const|let|var|static) ([\w$]+)/,
  // A method, or a C-style function, whose line opens its body.
  /^(?:\t| {2}| {4})?(?:[\w<>[\],*&:]+ +){0,4}\*?(?!(?:if|for|while|switch|catch|return|constructor)\b)([A-Za-z_]\w*)\([^;"'`]*\)[^;=]*\{$/,
];
const MARKDOWN_HEADING_PATTERN = /^#{1,2} (.+)/;
const MAX_DECLARATION_LENGTH = 240;

/** The declared names, or the headings, among the known lines of `file`. */
function listSymbols({ path, fragments }: KnownFile): string[] {
  const patterns = /\.(?:md|mdx|markdown)$/i.test(path) ? [MARKDOWN_HEADING_PATTERN] : DECLARATION_PATTERNS;
  const symbols = new Set<string>();
  for (const { text } of fragments.flatMap(({ lines }) => lines)) {
    if (symbols.size > MAX_SYMBOL_COUNT) break;
    if (text.length > MAX_DECLARATION_LENGTH) continue;
    const name = patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
    if (name) symbols.add(truncateText(name, 50));
  }
  return [...symbols].fill("…", MAX_SYMBOL_COUNT);
}

function formatFileLine({ path, accesses, mutations, invalidatedBy }: KnownFile, cwd: string): string {
  const mutation = mutations.at(-1);
  const changeId = invalidatedBy ? (invalidatedBy.counterpart ?? invalidatedBy).id : mutation?.counterpart?.id;
  const status = changeId ? `changed, id ${changeId}` : `read, id ${accesses.at(-1)?.id}`;
  return `- ${formatPath(path, cwd)} (${status})`;
}

/** One line per directory, with as many of `files` as fit. */
function formatFileNames(
  files: readonly KnownFile[],
  { history, countTokens }: SummaryInput,
  maxTokens: number,
): string[] {
  const directories = new Set<string>();
  const paths = takeWithinBudget(
    files.map(({ path }) => formatPath(path, history.cwd)),
    maxTokens,
    (path) => {
      const isNewDirectory = directories.size < directories.add(dirname(path)).size;
      return isNewDirectory ? countTokens(path) + 8 : countTokens(basename(path)) + 1;
    },
  );
  const lines = [...Map.groupBy(paths, (path) => dirname(path))].map(
    ([directory, group]) => `- Also in ${directory}/: ${group.map((path) => basename(path)).join(", ")}`,
  );
  const omittedCount = files.length - paths.length;
  return omittedCount > 0 ? [...lines, `- and ${formatPlural(omittedCount, "older file")}`] : lines;
}

/** Outlines the first of `files`, which are ordered by relevance, and those that were changed. Names the others. */
export function formatOutlines(files: readonly KnownFile[], input: SummaryInput, maxTokens: number): string {
  const { history, countTokens } = input;
  const availableTokens = maxTokens - countTokens(HEADING) - 12;
  if (files.length === 0 || availableTokens <= 0) return "";
  const nameTokens = countTokens(formatFileNames(files, input, availableTokens * NAMES_RATIO).join("\n"));
  const lines = new Map<KnownFile, string>();
  const getLine = (file: KnownFile): string =>
    lines.getOrInsertComputed(file, () =>
      [formatFileLine(file, history.cwd), listSymbols(file).join(", ")].filter(Boolean).join(": "),
    );
  const changedFirst = files.toSorted((a, b) => Math.sign(b.mutations.length) - Math.sign(a.mutations.length));
  const outlinedFiles = new Set(
    takeWithinBudget(
      changedFirst.slice(0, MAX_OUTLINE_COUNT),
      availableTokens - nameTokens,
      (file) => countTokens(getLine(file)) + 2,
    ),
  );
  const outlines = files.filter((file) => outlinedFiles.has(file)).map(getLine);
  const otherFiles = files.filter((file) => !outlinedFiles.has(file));
  return [
    HEADING,
    ...outlines,
    ...formatFileNames(otherFiles, input, availableTokens - countTokens(outlines.join("\n"))),
  ].join("\n");
}
