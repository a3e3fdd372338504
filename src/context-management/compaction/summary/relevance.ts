import { basename } from "node:path";
import { sumBy } from "../../../accounting/allocation.ts";
import { getHistoryItemText, type HistoryItem, type SessionHistory } from "../../../session/history.ts";
import { isFileMutationTool } from "../../../session/tool-calls.ts";
import type { KnownFile } from "../files/known-files.ts";

/** The weight of an access or a mention halves after this many requests. */
const HALF_WEIGHT_AGE = 15;
/** Most edits of text that has left the recent messages are in files that the session has already changed. */
const MUTATION_WEIGHT = 1.5;
/** A file that a prompt, a plan or a command names is often the next one to be edited. */
const MENTION_WEIGHT = 2;
/** Below 1, so that one heavily used file does not displace all others. */
const RELEVANCE_EXPONENT = 0.6;
const MAX_MENTION_AGE = 60;
const MAX_SCANNED_LENGTH = 6000;
/** Identifiers and file names, which unlike plain words contain `_`, `.` or a case change. */
const NAME_PATTERN = /\b[A-Za-z][\w-]*?(?:[a-z][A-Z]|_|\.(?=[a-z]{1,4}\b))\w+/g;

const getWeight = ({ requestNumber }: HistoryItem, requestCount: number): number =>
  1 / (1 + ((requestCount - requestNumber) / HALF_WEIGHT_AGE) ** 2);

/** Estimates which files and lines the model will need next, from what it used and talked about recently. */
export class RelevanceModel {
  private readonly requestCount: number;
  /** The names in recent prompts, replies and commands, with the weight of their latest mention. */
  private readonly mentions = new Map<string, number>();

  constructor({ items, requestCount }: SessionHistory) {
    this.requestCount = requestCount;
    const startIndex = items.findLastIndex(({ requestNumber }) => requestCount - requestNumber > MAX_MENTION_AGE) + 1;
    for (const item of items.slice(startIndex)) {
      const isCommand =
        item.kind === "toolCall" && item.call?.name !== "read" && !isFileMutationTool(item.call?.name ?? "");
      if (item.kind !== "user" && item.kind !== "assistant" && !isCommand) continue;
      for (const name of getHistoryItemText(item).slice(0, MAX_SCANNED_LENGTH).match(NAME_PATTERN) ?? [])
        this.mentions.set(name, getWeight(item, requestCount));
    }
  }

  getFileRelevance({ path, accesses, mutations }: KnownFile): number {
    const getItemWeight = (item: HistoryItem): number => getWeight(item, this.requestCount);
    const mentionWeight = this.mentions.get(basename(path)) ?? 0;
    return (
      (sumBy(accesses, getItemWeight) +
        (MUTATION_WEIGHT - 1) * sumBy(mutations, getItemWeight) +
        MENTION_WEIGHT * mentionWeight) **
      RELEVANCE_EXPONENT
    );
  }

  /** Between 0 and 1: the weight of the most recently mentioned name in `text`. */
  getMentionWeight(text: string): number {
    return (text.match(NAME_PATTERN) ?? []).reduce((max, name) => Math.max(max, this.mentions.get(name) ?? 0), 0);
  }
}
