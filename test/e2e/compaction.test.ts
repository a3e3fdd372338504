import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ALERTS_DISABLED, runWithDialogResponse } from "../harness/commands.ts";
import { createBashExchange, createReadExchange, createWriteExchange, generateSource } from "../harness/fixtures.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { estimateRequestTokens, getMessageText } from "../harness/mock-model.ts";
import { startPrefixBoundModel } from "../harness/prefix-bound-model.ts";
import { connectRpc, runToExit, startRpc } from "../harness/rpc.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { connectTerminal } from "../harness/terminal.ts";
import { createTestEnvironment } from "../harness/test-environment.ts";

const TASK = "Fix the rounding in the cart. Never touch db/schema.sql.";
const FILE_COUNT = 12;
const FILES = Object.fromEntries(
  Array.from({ length: FILE_COUNT }, (_, index) => [`project/f${index}.ts`, generateSource(200, `f${index}_`)]),
);
const READS = Array.from({ length: FILE_COUNT }, (_, index) => ({
  tools: [{ name: "read", args: { path: `f${index}.ts` } }],
}));
const SUMMARIZER_EXTENSION = `export default (pi) => pi.on("session_before_compact", ({ preparation: { firstKeptEntryId, tokensBefore } }) =>
  ({ compaction: { summary: "Summary by another extension.", firstKeptEntryId, tokensBefore } }));`;
const OBSERVER_EXTENSION = `export default (pi) => pi.on("session_before_compact", () => {});`;

/** A finished run of about `tokens`, with 1,200 tokens per request. */
function createLongSession(tokens) {
  const session = new SessionBuilder().addUserMessage(TASK);
  session.addResponse("", [createWriteExchange("cart.ts", "export const roundTotal = Math.round;")]);
  session.addResponse("", [
    createBashExchange("./inventory", `${generateSource(150, "stock")}\nwarehouse zebraCrossing holds 17`),
  ]);
  for (let index = 0; session.tokens < tokens; index++)
    session.addResponse("", [createReadExchange(`src/m${index}.ts`, generateSource(90, `m${index}_`))]);
  return session.addResponse("The cause is in cart.ts.").entries;
}

const getRequestText = ({ messages }) => messages.map(getMessageText).join("\n");
const readCompactions = ({ sessionFile }) =>
  readFileSync(sessionFile, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "compaction");
const countSummaryRequests = ({ model }) => model.requests.filter(({ tools }) => !tools?.length).length;

describeEachHost("compaction", [], (host) => {
  const start = ({ extensionSettings, ...options }) =>
    stopAfterTest(
      startRpc(host, { session: [], ...options, extensionSettings: { ...ALERTS_DISABLED, ...extensionSettings } }),
    );

  test("past the budget it keeps the task and the changed file, the rest is searchable, and pi resumes without us", async () => {
    const pi = await start({ session: createLongSession(110_000), contextWindow: 1_000_000 });
    expect(readCompactions(pi), "opening a session changes nothing").toEqual([]);
    const request = await pi.prompt("Go on.");
    const text = getRequestText(request);
    for (const expected of [TASK, "export const roundTotal = Math.round;", "The cause is in cart.ts."])
      expect(text).toContain(expected);
    expect(text).not.toContain("zebraCrossing");
    expect(estimateRequestTokens(request)).toBeLessThan(55_000);
    expect(pi.getNotifications()).toEqual([
      expect.stringMatching(/^Compacted the context from 11\dk to ~\d\d(\.\d)?k tokens.*compaction\.enabled false$/),
    ]);
    expect((await pi.callTool("context_recall", { query: "zebraCrossing" })).text).toContain(
      "warehouse zebraCrossing holds 17",
    );
    expect([readCompactions(pi).length, countSummaryRequests(pi)]).toEqual([1, 0]);

    await pi.quit();
    const command = pi.command.filter((argument) => argument !== "-e" && argument !== REPOSITORY_ROOT);
    const barePi = await stopAfterTest(connectRpc({ ...pi, command }));
    expect(getRequestText(await barePi.prompt("And now?"))).toContain(readCompactions(pi)[0].summary);
  });

  test.each([
    ["compaction.enabled is false", { extensionSettings: { compaction: { enabled: false } } }],
    ["pi's auto-compaction is off", { settings: { compaction: { enabled: false } } }],
    ["context_recall is off", { args: ["--tools", "read,bash"] }],
  ])("nothing is compacted, or said to be, where %s", async (_condition, options) => {
    const pi = await start({ session: createLongSession(110_000), ...options });
    expect(getRequestText(await pi.prompt("Go on."))).not.toMatch(/compacted|were removed/);
    expect(readCompactions(pi)).toEqual([]);
  });

  test("a run that overflows a small window repeatedly continues exactly once each time, with no model call", async () => {
    const pi = await start({ contextWindow: 32_000, files: FILES });
    const replies = [...READS];
    pi.model.fallback = (request) => {
      const tokens = estimateRequestTokens(request);
      return tokens > 22_000
        ? { status: 400, text: `prompt is too long: ${tokens} tokens > 22000 maximum` }
        : (replies.shift() ?? { text: "All done." });
    };
    await pi.prompt(TASK);
    await pi.waitFor((event) => event.type === "message_end" && event.message.content[0]?.text === "All done.");
    const acceptedRequests = pi.model.requests.filter((request) => estimateRequestTokens(request) <= 22_000);
    expect(acceptedRequests).toHaveLength(FILE_COUNT + 1);
    for (const [index, request] of acceptedRequests.entries()) {
      expect(getRequestText(request)).toContain(TASK);
      if (index > 0)
        expect(getMessageText(request.messages.at(-1)), "the unseen result").toBe(FILES[`project/f${index - 1}.ts`]);
    }
    expect(readCompactions(pi).length).toBeGreaterThan(0);
    expect(countSummaryRequests(pi)).toBe(0);
    // pi 0.73 compacts only between runs, so there the provider's error is the trigger.
    if (host.name === "current") expect(pi.model.requests).toHaveLength(FILE_COUNT + 1);
  });

  if (host.name === "current")
    test("the budget applies in the middle of a print run, with no extra turn and the full output limit", async () => {
      const environment = await createTestEnvironment(host, {
        session: [],
        files: FILES,
        extensionSettings: { ...ALERTS_DISABLED, compaction: { budgetTokens: "20k" } },
      });
      await stopAfterTest(Promise.resolve({ stop: environment.remove }));
      const writes = Array.from({ length: 22 }, (_, index) => ({
        tools: [{ name: "write", args: { path: "n.md", content: `${index}` } }],
      }));
      environment.model.replies.push(...READS, ...writes, { text: "All done." });
      const { stdout, stderr } = await runToExit(environment, ["-p", TASK]);
      const { requests } = environment.model;
      expect([stdout.trim(), requests.length, readCompactions(environment).length]).toEqual(["All done.", 35, 1]);
      expect(stderr).toMatch(/^Compacted the context.*budgetTokens/);
      expect(estimateRequestTokens(requests.at(-1))).toBeLessThan(estimateRequestTokens(requests[FILE_COUNT]) * 0.6);
      expect(new Set(requests.map((request) => request.max_completion_tokens ?? request.max_tokens))).toEqual(
        new Set([8192]),
      );
    });

  test.each([
    ["before", ["other.ts", REPOSITORY_ROOT]],
    ["after", [REPOSITORY_ROOT, "other.ts"]],
  ])("a summary from an extension that loads %s ours is used, also for /compact", async (_order, extensions) => {
    const options = { session: createLongSession(55_000), contextWindow: 64_000, extensions };
    const pi = await start({ ...options, files: { ...FILES, "other.ts": SUMMARIZER_EXTENSION } });
    await pi.prompt("Go on.", ...READS.slice(0, 3));
    await pi.send({ type: "compact" });
    expect(readCompactions(pi).map(({ summary }) => summary)).toEqual(Array(2).fill("Summary by another extension."));
    expect(countSummaryRequests(pi)).toBe(0);
  });

  test.each([
    ["supplies the summary", SUMMARIZER_EXTENSION, ["Summary by another extension."]],
    ["cancels", `export default (pi) => pi.on("session_before_compact", () => ({ cancel: true }));`, []],
    ["only observes", OBSERVER_EXTENSION, [expect.stringContaining(TASK)]],
  ])("an early compaction is offered to an extension that %s", async (_behavior, source, expectedSummaries) => {
    const pi = await start({
      session: createLongSession(110_000),
      files: { "other.ts": source },
      extensions: [REPOSITORY_ROOT, "other.ts"],
    });
    await pi.prompt("Go on.");
    expect(readCompactions(pi).map(({ summary }) => summary)).toEqual(expectedSummaries);
  });

  test("a run continues where the provider's limit is far below the declared window", async () => {
    const pi = await start({ contextWindow: 64_000, files: FILES });
    const replies = [...READS, ...READS];
    pi.model.fallback = (request) =>
      estimateRequestTokens(request) > 16_000
        ? { status: 400, text: "prompt is too long: 17000 tokens > 16000 maximum" }
        : (replies.shift() ?? { text: "All done." });
    await pi.prompt(TASK);
    await pi.waitFor((event) => event.type === "message_end" && event.message.content[0]?.text === "All done.");
    expect([readCompactions(pi).length > 2, countSummaryRequests(pi)]).toEqual([true, 0]);
  });

  test("an extension that only observes does not prevent our summary", async () => {
    const pi = await start({
      session: createLongSession(55_000),
      contextWindow: 64_000,
      files: { "other.ts": OBSERVER_EXTENSION },
      extensions: ["other.ts", REPOSITORY_ROOT],
    });
    expect(getRequestText(await pi.prompt("Go on."))).toContain(`[1] ${TASK}`);
    expect([readCompactions(pi).length, countSummaryRequests(pi)]).toEqual([1, 0]);
  });

  test("/compact gives the model its instructions, originals and outcomes, and gets the messages and ids added", async () => {
    const pi = await start({ session: createLongSession(50_000) });
    await pi.runCommand("/context-prune --yes");
    pi.model.replies.push({ text: "The model's summary." });
    const { summary } = await pi.send({ type: "compact", customInstructions: "keep the SQL" });
    const summarizerInput = getRequestText(pi.model.requests.at(-1));
    expect(summarizerInput).toMatch(/\(ok; id \d{9}\)\nconst stock0 .*zebraCrossing holds 17.*keep the SQL/s);
    expect([summarizerInput.includes("[pruned"), countSummaryRequests(pi)]).toEqual([false, 1]);
    expect(summary).toMatch(/^The model's summary\..*\[1\] Fix the rounding/s);
    const [, id] = /`\.\/inventory`: ok \(id (\d+)\)/.exec(summary);
    expect((await pi.callTool("context_recall", { id })).text).toContain("zebraCrossing");
  });

  test.each([
    ["fails", { status: 400, text: "bad request" }],
    ["is empty", { text: " " }],
  ])("where our request for a summary %s, pi's own compaction runs", async (_failure, reply) => {
    const pi = await start({ session: createLongSession(50_000) });
    pi.model.replies.push(reply);
    pi.model.fallback = () => ({ text: "pi's summary." });
    expect((await pi.send({ type: "compact" })).summary).toContain("pi's summary.");
    expect(pi.events.filter(({ type }) => type === "extension_error")).toEqual([]);
  });

  test("replacing the session while a summary is awaited causes no error", async () => {
    const pi = await start({ session: createLongSession(50_000) });
    pi.model.replies.push({ text: "Late summary.", delayMs: 500 });
    const compaction = pi.send({ type: "compact" }).catch(() => {});
    await expect.poll(() => pi.model.requestCount).toBe(1);
    await Promise.all([pi.send({ type: "new_session" }), compaction]);
    expect(getRequestText(await pi.prompt("Hello."))).not.toContain("Late summary.");
    expect([pi.events.filter(({ type }) => type === "extension_error"), pi.getNotifications()]).toEqual([[], []]);
  });

  test("/context-compact previews and starts no turn; /context-restore undoes it where the result fits", async () => {
    const pi = await start({ session: createLongSession(60_000), files: FILES, contextWindow: 100_000 });
    const dialog = await runWithDialogResponse(pi, "/context-compact", "confirm", () => ({ confirmed: false }));
    expect(dialog.message).toMatch(
      /^Compacting frees ~\d+(\.\d)?k of 6\d(\.\d)?k tokens.*your messages, verbatim.*Never touch/s,
    );
    expect(readCompactions(pi)).toEqual([]);

    expect(await pi.runCommand("/context-compact --yes")).toContain("Undo: /context-restore");
    expect(pi.model.requestCount).toBe(0);
    expect(getRequestText(await pi.prompt("Go on."))).not.toContain("zebraCrossing");
    expect(await pi.runCommand("/context-restore compaction")).toContain("Undid the latest compaction");
    expect(getRequestText(await pi.prompt("And now?"))).toMatch(/Never touch.*zebraCrossing.*Go on\..*And now\?/s);

    await pi.runCommand("/context-compact --yes");
    await pi.prompt("Read on.", ...READS, ...READS.slice(0, 9));
    expect(await pi.runCommand("/context-restore compaction")).toMatch(
      /needs ~\d+(\.\d)?k tokens, but the limit is 83\.6k/,
    );
  });

  test("a model that binds thinking accepts the requests after a compaction and after its undo", async () => {
    const model = await stopAfterTest(startPrefixBoundModel());
    const pi = await start({
      files: FILES,
      providers: { gateway: model.createProvider(["anthropic/claude-opus-5.5"]) },
      args: ["--provider", "gateway", "--model", "anthropic/claude-opus-5.5", "--thinking", "high"],
      settings: { compaction: { keepRecentTokens: 6000 }, retry: { enabled: false } },
    });
    model.replies.push(...READS.map(({ tools: [tool] }) => ({ tool })));
    await pi.prompt(TASK);
    expect(await pi.runCommand("/context-compact --yes")).toContain("loses its thinking");
    await pi.prompt("Go on.");
    await pi.runCommand("/context-restore compaction");
    await pi.prompt("Go on.");
    expect([readCompactions(pi).length, model.requests.filter(({ isRejected }) => isRejected)]).toEqual([2, []]);
  });
});

describeEachHost("a compaction in the terminal", ["tmux"], (host) => {
  test("leaves one line that outlasts the run", async () => {
    const environment = await createTestEnvironment(host, {
      session: createLongSession(110_000),
      extensionSettings: ALERTS_DISABLED,
    });
    const pi = await stopAfterTest(connectTerminal(environment, { columns: 200, rows: 40 }));
    environment.model.replies.push({ text: "Finished the task." });
    pi.submit("Go on.");
    await pi.waitForText(/Compacted the context from 11\dk.*Finished the task\./s);
    expect(pi.captureScreen().match(/Compacted the context/g)).toHaveLength(1);
  });
});
