import { computeForecast } from "../../src/accounting/forecast.ts";
import { sumRecordedCost } from "../../src/accounting/recorded-cost.ts";
import { buildReport, type Report, type ReportScope } from "../../src/report/report.ts";
import { getStoredAlerts } from "../../src/session/alert-entry.ts";
import { resolveSettings } from "../../src/settings/fields.ts";
import { createBashExchange, createBranchState, createReadExchange, createWriteExchange } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

export function addAlert(session: SessionBuilder, event, reason, delivery = {}, muted = false) {
  const { id, timestamp } = session.entries.at(-1) ?? {};
  const data = { version: 1, id, time: timestamp, event, reason, delivery, muted };
  session.entry("custom", { customType: "context-keeper:alert", data });
}

/** Appends a compaction that keeps only the last entry. `details` makes it one of this extension's. */
export function addCompaction(session: SessionBuilder, tokensAfter, details?) {
  const tokensBefore = session.tokens;
  session.entry("compaction", {
    summary: "Earlier work.",
    firstKeptEntryId: session.entries.at(-1)?.id,
    tokensBefore,
    details: details && { contextKeeper: { version: 1, tokensBefore, tokensAfter, ...details } },
  });
  session.tokens = tokensAfter;
}

/** A short run, and an hour later a long one with a compaction, two alerts and one unresolved failure. */
export function createTwoRunSession() {
  const session = new SessionBuilder();
  session
    .addUserMessage("Write the notes.")
    .addResponse("", [createWriteExchange("notes.md")])
    .addResponse("Done.");
  session.idle(60).addUserMessage("Fix the cart.");
  session.addResponse("", [createBashExchange("npm run lint", "error: unused\nCommand exited with code 1", true)]);
  session.addResponse("", [createWriteExchange("src/cart.ts")]);
  for (let index = 0; index < 30; index++) session.addResponse("", [createReadExchange(`src/${index}.ts`)]);
  addAlert(session, "threshold", "Context passed the 50k threshold.", { sound: "worked", desktop: "failed" });
  addCompaction(session, 12_000, { method: "extractive", trigger: "budget" });
  session.addResponse("", [createBashExchange("npm run lint", "ok")]);
  for (let index = 0; index < 10; index++) session.addResponse("", [createReadExchange(`test/${index}.ts`)]);
  session.addResponse("", [createBashExchange("npm test", "FAIL cart.test.ts\nCommand exited with code 1", true)]);
  session.addResponse("One test still fails.");
  addAlert(session, "finished", "The run finished.", { warning: "worked" }, true);
  return session;
}

export async function buildSessionReport(session, scope: ReportScope = "latest", overrides = {}) {
  const branch = createBranchState(session);
  const usage = {
    tokens: session.tokens,
    basis: "provider" as const,
    exact: true,
    contextWindow: 200_000,
    compactAbove: 183_616,
  };
  const input = {
    branch,
    usage,
    forecast: computeForecast(branch, usage, resolveSettings(new Map())),
    alerts: getStoredAlerts(branch.entries),
    sessionCostDollars: sumRecordedCost(branch.entries),
    isRunning: false,
    nowMs: Date.parse(session.entries.at(-1)?.timestamp) + 600_000,
  };
  return (await buildReport({ ...input, ...overrides }, scope)) as Report;
}

/** A session in which a path, a command and its output all contain `text`. */
export const createSessionWithText = (text) =>
  new SessionBuilder()
    .addUserMessage("Go.")
    .addResponse("", [createWriteExchange(text), createBashExchange(`run ${text}`, `error: ${text}`, true)])
    .addResponse("Done.");
