import type { HistoryItem, SessionHistory } from "../../../session/history.ts";
import type { ProtectionReason } from "../../protected-items.ts";
import type { KnownFiles } from "../files/known-files.ts";
import type { RelevanceModel } from "./relevance.ts";

export type TokenCounter = (text: string) => number;

export interface SummaryInput {
  history: SessionHistory;
  knownFiles: KnownFiles;
  relevance: RelevanceModel;
  /** The history index of the first item of the tail, which stays in the context. */
  tailIndex: number;
  protectedItems: ReadonlyMap<HistoryItem, ProtectionReason>;
  /** The stub that is sent in place of `item`, if it is pruned. */
  getStub(item: HistoryItem): string | undefined;
  /** The latest summary that a model or another extension wrote. */
  modelSummary: { text: string; id: string } | undefined;
  /** Instruction files that it already contains are not repeated. */
  systemPrompt: string;
  countTokens: TokenCounter;
}
