import { findPruneCandidates } from "../../../src/context-management/pruning/plan.ts";
import { formatStub } from "../../../src/context-management/pruning/stub-text.ts";
import { getPruneTargets } from "../../../src/context-management/pruning/targets.ts";
import { CWD, createBranchState, generateSource } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";

/** Adds one request for each of `exchanges`, and a final answer. */
export function addExchanges(session, ...exchanges) {
  for (const exchange of exchanges) session.addResponse(generateSource(20, "reply"), [exchange]);
  return session.addResponse("Done.");
}

export const createSession = (...exchanges) =>
  addExchanges(new SessionBuilder().addUserMessage(generateSource(100, "prompt")), ...exchanges);

export const findCandidates = (session, keepRecentTokens = 0) =>
  findPruneCandidates(createBranchState(session), {
    keepRecentTokens,
    isSkillPath: (path) => path.includes("skills/"),
  });

export const describeCandidates = async (session, keepRecentTokens = 0) =>
  (await findCandidates(session, keepRecentTokens)).map(({ part, reason }) => `${reason}: ${part.label}`);

export const addPruneEntry = (session, data) =>
  session.entry("custom", { customType: "context-keeper:prune", data: { version: 1, ...data } });

export async function pruneCandidates(session) {
  const stubs = (await findCandidates(session)).map(({ key, part, item }) => [key, formatStub(part, item, CWD)]);
  addPruneEntry(session, { prune: Object.fromEntries(stubs) });
  return session;
}

/** The stub of every prunable part but the prompt. */
export const formatStubs = (session) =>
  getPruneTargets(createBranchState(session))
    .slice(1)
    .map(({ part, item }) => formatStub(part, item, CWD));
