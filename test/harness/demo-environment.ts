import type { Host } from "./hosts.ts";
import { getMessageText, type MockResponse, type ModelRequest } from "./mock-model.ts";
import { createSampleSession, generateSampleTasks } from "./sample-session.ts";
import { countSampleTokens, SAMPLE_OVERHEAD_TOKENS, SAMPLE_PREFIX_TOKENS } from "./session-builder.ts";
import { writeTaskFixtures } from "./task-fixtures.ts";
import { createTestEnvironment, type TestEnvironment, type TestEnvironmentOptions } from "./test-environment.ts";

/** With this seed one more task takes the session past the default threshold. */
const INITIAL_SESSION = { tokens: 95_000, seed: 4 };
const RESPONSE_DELAY_MS = 350;
const SUMMARY = "The user is adding checks to a web shop, one module at a time. All tests pass.";

/** Uses the sample session's tokenizer, so that the reported usage continues from that session's. */
function countPromptTokens({ messages }: ModelRequest): number {
  const tokenCounts = messages.slice(1).map((message) => {
    const calls = message.tool_calls ?? [];
    const argumentText = calls.map((call) => call.function.arguments.replaceAll("\\n", "\n")).join("");
    const overheadTokens = message.role === "tool" ? SAMPLE_OVERHEAD_TOKENS.result : SAMPLE_OVERHEAD_TOKENS.message;
    return (
      countSampleTokens(`${getMessageText(message)} ${argumentText}`) +
      overheadTokens +
      SAMPLE_OVERHEAD_TOKENS.call * calls.length
    );
  });
  return tokenCounts.reduce((sum, tokenCount) => sum + tokenCount, SAMPLE_PREFIX_TOKENS);
}

/** An environment with the sample session open. Its model responds to any prompt by performing the next sample task. */
export async function createDemoEnvironment(
  host: Host,
  options: TestEnvironmentOptions = {},
): Promise<TestEnvironment> {
  const session = createSampleSession(INITIAL_SESSION.tokens, INITIAL_SESSION.seed);
  const environment = await createTestEnvironment(host, { session: session.entries, ...options });
  const tasks = generateSampleTasks(2);
  let responses: MockResponse[] = [];
  let previousTokens = session.tokens;
  environment.model.fallback = (request) => {
    if (!request.tools?.length) return { text: SUMMARY };
    if (request.messages.at(-1)?.role === "user") responses = writeTaskFixtures(environment, tasks.next().value);
    const tokens = countPromptTokens(request);
    // A smaller prompt was rewritten, which invalidates a provider's cache.
    const cachedTokens = tokens >= previousTokens ? previousTokens : 0;
    previousTokens = tokens;
    return { ...responses.shift(), promptTokens: tokens, cachedTokens, delayMs: RESPONSE_DELAY_MS };
  };
  return environment;
}
