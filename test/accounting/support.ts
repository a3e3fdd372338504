import { PRUNE_ENTRY_TYPE } from "../../src/session/prune-state.ts";
import { createReadExchange } from "../harness/fixtures.ts";
import { countSampleTokens, SAMPLE_OVERHEAD_TOKENS, SessionBuilder } from "../harness/session-builder.ts";

/** A session whose last entry is the result of reading `a.ts`. */
export const startSession = () =>
  new SessionBuilder().addUserMessage("Fix the cart.").addResponse("On it.", [createReadExchange("a.ts")]);

export const findResult = (partsOrItems, label) =>
  partsOrItems.find((element) => element.kind === "toolResult" && element.label === label);

/** The tokens that the sample provider counts for a result. */
export const countResultTokens = (text) => countSampleTokens(text) + SAMPLE_OVERHEAD_TOKENS.result;

export const addPruneEntry = (session, data) =>
  session.entry("custom", { customType: PRUNE_ENTRY_TYPE, data: { version: 1, ...data } });

export const getRelativeError = (actual, expected) => Math.abs(actual / expected - 1);
