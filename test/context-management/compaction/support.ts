import { estimateTextTokens } from "../../../src/accounting/estimate.ts";
import { KnownFiles } from "../../../src/context-management/compaction/files/known-files.ts";
import { createSummaryInput } from "../../../src/context-management/compaction/plan.ts";
import { buildSummary } from "../../../src/context-management/compaction/summary/build.ts";
import { CWD, createBranchState } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";

export const createEditExchange = (path, oldText, newText, fields = {}) => ({
  name: "edit",
  args: { path, edits: [{ oldText, newText }] },
  result: "Successfully replaced 1 block(s).",
  ...fields,
});

/** A session with one prompt and one response per exchange. */
export function createSession(...exchanges) {
  const session = new SessionBuilder().addUserMessage("Fix the cart.");
  for (const exchange of exchanges) session.addResponse("", [exchange]);
  return session;
}

export const getKnownFile = (session, path) =>
  new KnownFiles(createBranchState(session).getHistory()).update().files.get(`${CWD}/${path}`);

export const createPlanInput = (session, overrides = {}) => ({
  branch: createBranchState(session),
  contextTokens: session.tokens,
  contextWindow: 1_000_000,
  limitTokens: 983_616,
  budgetTokens: 100_000,
  keepRecentTokens: 20_000,
  model: { cost: { input: 3, cacheRead: 0.3, cacheWrite: 3.75 } },
  isCacheCold: false,
  systemPrompt: "",
  isSkillPath: (path) => path.includes("skills/"),
  ...overrides,
});

/** The summary of the session's entries before `firstKeptIndex`. */
export function summarize(session, maxTokens = 20_000, firstKeptIndex = session.entries.length) {
  const input = createSummaryInput(createPlanInput(session), firstKeptIndex);
  return buildSummary({ ...input, countTokens: estimateTextTokens }, maxTokens).text;
}
