import { RECALL_TOOL_NAME } from "../../../session/original-output.ts";
import type { KnownFile } from "../files/known-files.ts";
import { formatActivity } from "./activity.ts";
import { fitText } from "./excerpt.ts";
import type { SummaryInput } from "./input.ts";
import { formatOpenState } from "./open-state.ts";
import { formatOutlines } from "./outline.ts";
import { formatRecentResults } from "./recent-results.ts";
import { formatUserMessages } from "./user-messages.ts";
import { formatWorkingSet } from "./working-set.ts";

const INTRODUCTION =
  "Older messages were removed to free space. Code selected the excerpts below from them, and the most recent messages follow unchanged. Continue the work from where those end.";
const NO_TAIL_INTRODUCTION =
  "All messages were removed to free space, because the latest ones were too large for the context window. Code selected the excerpts below from them. Continue the work, and request less at a time: part of a file, or filtered output.";
const RECALL_SECTION = `# Getting anything else back\nEverything that was removed is still stored. The ${RECALL_TOOL_NAME} tool finds it by keywords (its query parameter), or returns an item in full by an id given above. Use it before you repeat a slow command or ask the user again.`;

/** The maximum share of the summary for each section. The working set gets what the others leave. */
const MAX_RATIOS = {
  userMessages: 0.5,
  openState: 0.4,
  modelSummary: 0.2,
  activity: 0.08,
  recentResults: 0.2,
  outlines: 0.08,
} as const;

/** Limits one instruction file while the working set needs the space. */
const INSTRUCTION_RATIO = 0.1;
const MIN_INSTRUCTION_TOKENS = 1500;

/** The estimates of the sections do not add up exactly to that of the joined text. */
const MARGIN_RATIO = 0.01;
const MAX_ATTEMPTS = 3;

export interface Summary {
  text: string;
  /** The estimated tokens of each section that is not empty. */
  sectionTokens: Partial<Record<keyof typeof MAX_RATIOS | "workingSet", number>>;
}

/** The sections that a model-written summary also gets. */
export const buildSummaryAppendix = (input: SummaryInput, maxTokens: number): string =>
  [
    formatUserMessages(input, maxTokens * MAX_RATIOS.userMessages),
    formatActivity(input, maxTokens * MAX_RATIOS.activity),
    formatOutlines(listFiles(input), input, maxTokens * MAX_RATIOS.outlines),
    formatOpenState(input, maxTokens * 0.25),
    RECALL_SECTION,
  ]
    .filter(Boolean)
    .join("\n\n");

/** The files that were used before the tail, most relevant first. */
function listFiles({ knownFiles, relevance, tailIndex }: SummaryInput): KnownFile[] {
  return [...knownFiles.files.values()]
    .filter(({ accesses }) => (accesses[0]?.index ?? tailIndex) < tailIndex)
    .map((file) => ({ file, score: relevance.getFileRelevance(file) }))
    .sort((a, b) => b.score - a.score)
    .map(({ file }) => file);
}

function assembleSummary(input: SummaryInput, maxTokens: number): Summary {
  const { countTokens, modelSummary, protectedItems } = input;
  const introduction = input.tailIndex < input.history.items.length ? INTRODUCTION : NO_TAIL_INTRODUCTION;
  const sectionTokens: Summary["sectionTokens"] = {};
  let remainingTokens = maxTokens - countTokens(`${introduction}\n\n${RECALL_SECTION}`);
  const addSection = (
    name: keyof Summary["sectionTokens"],
    ratio: number,
    format: (maxTokens: number) => string,
  ): string => {
    const text = format(Math.min(remainingTokens - 2, maxTokens * ratio));
    if (text) sectionTokens[name] = countTokens(text) + 2;
    remainingTokens -= sectionTokens[name] ?? 0;
    return text;
  };

  // In order of priority, which differs from the order of the text.
  const userMessages = addSection("userMessages", MAX_RATIOS.userMessages, (limit) => formatUserMessages(input, limit));
  const maxInstructionTokens = Math.max(MIN_INSTRUCTION_TOKENS, maxTokens * INSTRUCTION_RATIO);
  const limitedState = addSection("openState", MAX_RATIOS.openState, (limit) =>
    formatOpenState(input, limit, maxInstructionTokens),
  );
  const earlierSummary = addSection("modelSummary", MAX_RATIOS.modelSummary, (limit) =>
    modelSummary && limit > 100
      ? `# Earlier summary, written by a model\n${fitText(modelSummary.text, limit - 12, modelSummary.id, countTokens)}`
      : "",
  );
  const activity = addSection("activity", MAX_RATIOS.activity, (limit) => formatActivity(input, limit));
  const recentResults = addSection("recentResults", MAX_RATIOS.recentResults, (limit) =>
    formatRecentResults(input, limit),
  );

  const files = listFiles(input);
  const outlineTokens = countTokens(
    formatOutlines(files, input, Math.min(remainingTokens / 3, maxTokens * MAX_RATIOS.outlines)),
  );
  // The open state shows these files.
  const workingFiles = files.filter(
    ({ accesses }) => !accesses.some((item) => protectedItems.get(item) === "instructions"),
  );
  const workingSet = formatWorkingSet(workingFiles, input, remainingTokens - outlineTokens - 4);
  addSection("workingSet", 1, () => workingSet.text);
  const otherFiles = files.filter((file) => !workingSet.shownFiles.has(file));
  const outlines = addSection("outlines", MAX_RATIOS.outlines * 2, (limit) => formatOutlines(otherFiles, input, limit));

  // Long instruction files get whatever space is left.
  remainingTokens += sectionTokens.openState ?? 0;
  const openState = addSection("openState", 1, (limit) => {
    const expandedState = formatOpenState(input, limit);
    return expandedState.length > limitedState.length ? expandedState : limitedState;
  });

  const sections = [
    introduction,
    userMessages,
    earlierSummary,
    activity,
    recentResults,
    workingSet.text,
    outlines,
    openState,
    RECALL_SECTION,
  ];
  return { text: sections.filter(Boolean).join("\n\n"), sectionTokens };
}

/** Builds a summary of at most `maxTokens` from the original items before the tail, never from an earlier summary. */
export function buildSummary(input: SummaryInput, maxTokens: number): Summary {
  let targetTokens = maxTokens;
  for (let attempt = 1; ; attempt++) {
    targetTokens -= maxTokens * MARGIN_RATIO;
    const summary = assembleSummary(input, targetTokens);
    const excessTokens = input.countTokens(summary.text) - maxTokens;
    if (excessTokens <= 0 || attempt === MAX_ATTEMPTS) return summary;
    targetTokens -= excessTokens;
  }
}
