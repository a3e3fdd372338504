import { SessionBuilder, type ToolExchange } from "./session-builder.ts";

const MODULES = ["cart", "checkout", "coupon", "inventory", "invoice", "money", "orders", "search", "shipping", "tax"];
const NOUNS = ["price", "total", "discount", "customer", "quantity", "currency", "address", "weight", "stock", "rate"];
const VERBS = ["apply", "round", "merge", "validate", "format", "reserve", "split", "refund"];

/** Returns a deterministic generator of integers in the range from 0 to `limit` - 1. */
export function createSeededRandom(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/** A prompt, and the tool calls and text that answer it. */
export interface SampleTask {
  prompt: string;
  steps: { text: string; exchange: ToolExchange }[];
  answer: string;
}

/** Synthetic tasks for a web shop, in the proportions of real sessions: mostly reads and edits. */
export function* generateSampleTasks(seed = 1): Generator<SampleTask, never> {
  const random = createSeededRandom(seed);
  const pickWord = (words: readonly string[]): string => words[random(words.length)] ?? "";
  const generateCode = (functionCount: number): string =>
    Array.from({ length: functionCount }, () => {
      const [verb, noun, other] = [pickWord(VERBS), pickWord(NOUNS), pickWord(NOUNS)];
      return `export function ${verb}_${noun}${random(90)}(order: Order, ${other}: number): number {
  if (order.${noun} < ${random(500)}) throw new RangeError("${noun} is too small to ${verb}");
  const lines = order.lines.filter((line) => line.${other} > ${other});
  return lines.reduce((sum, line) => sum + line.${noun} * ${1 + random(9)}, 0);
}\n`;
    }).join("\n");
  const generateTestOutput = (module: string): string => {
    const passedCount = 20 + random(30);
    const lines = Array.from(
      { length: passedCount },
      () => ` ✓ test/${module}.test.ts > can ${pickWord(VERBS)} the ${pickWord(NOUNS)} ${random(40)}ms`,
    );
    return `\n RUN  v4.1.0 /home/dev/shop\n\n${lines.join("\n")}\n\n Test Files  1 passed (1)\n      Tests  ${passedCount} passed (${passedCount})\n`;
  };
  for (;;) {
    const [module, relatedModule, verb, noun] = [
      pickWord(MODULES),
      pickWord(MODULES),
      pickWord(VERBS),
      pickWord(NOUNS),
    ];
    const [path, oldText] = [`src/${module}.ts`, generateCode(3 + random(5))];
    const testFile = { path: `test/${module}.test.ts`, content: generateCode(3 + random(6)) };
    yield {
      prompt: `The ${module} should ${verb} the ${noun} before an order is placed. Please add that, with a test.`,
      steps: [
        {
          text: `I'll start with how the ${module} handles the ${noun} today.`,
          exchange: { name: "read", args: { path }, result: `${oldText}\n${generateCode(8 + random(14))}` },
        },
        {
          text: "",
          exchange: {
            name: "read",
            args: { path: `src/${relatedModule}-rules.ts` },
            result: generateCode(4 + random(8)),
          },
        },
        {
          text: `The ${noun} is used unchecked, so I'll ${verb} it where the lines are summed.`,
          exchange: {
            name: "edit",
            args: { path, edits: [{ oldText, newText: generateCode(4 + random(5)) }] },
            result: `Successfully replaced 1 block(s) in ${path}.`,
          },
        },
        {
          text: "",
          exchange: {
            name: "write",
            args: testFile,
            result: `Successfully wrote ${testFile.content.length} bytes to ${testFile.path}`,
          },
        },
        {
          text: "Now the tests.",
          exchange: { name: "bash", args: { command: "npm test 2>&1" }, result: generateTestOutput(module) },
        },
      ],
      answer: `Done. The ${module} will now ${verb} the ${noun} first, and the new test in ${testFile.path} passes with the rest. ${`Orders whose ${pickWord(NOUNS)} is out of range get a RangeError that names it. `.repeat(3)}`,
    };
  }
}

/** A session of at least `tokens`. The returned builder can be extended. */
export function createSampleSession(tokens: number, seed = 1): SessionBuilder {
  const session = new SessionBuilder();
  const tasks = generateSampleTasks(seed);
  for (let count = 1; session.tokens < tokens; count++) {
    const { prompt, steps, answer } = tasks.next().value;
    if (count % 9 === 0) session.idle(25);
    session.addUserMessage(prompt);
    for (const { text, exchange } of steps) session.addResponse(text, [exchange]);
    session.addResponse(answer);
  }
  return session;
}
