import * as fc from "fast-check";
import { expect, test } from "vitest";
import { estimatePageTokens } from "../../src/recall/page-budget.ts";
import { answerRequest } from "../../src/recall/tool.ts";
import { generateLines, RecallSession } from "./support.ts";

const ID = "000000001";
const LOG = "one\r\ntwo ERROR\r\nthree\r\nfour error\r\nfive";
const createSession = (original: string) => new RecallSession().addCompressedBash("make", original, ID);

test.each([
  [{}, LOG],
  [{ lines: "2-3" }, "two ERROR\r\nthree\r"],
  [{ lines: "5" }, "five"],
  [{ lines: "4 - 99" }, "four error\r\nfive"],
  [{ offset: 5 }, "five"],
  [{ pattern: "error$" }, "2: two ERROR\r\n4: four error\r"],
  [{ query: "errors", lines: "3-" }, "4: four error\r"],
  [{ query: "six" }, "None of the 5 lines matches."],
])("a marker's id with %j", async (request, expected) => {
  expect(await createSession(LOG).recall({ id: ID, ...request })).toBe(expected);
});

test.each([
  [{ id: ID, lines: "9-12" }, 'lines must be a range such as "5-9" within 1-5, not "9-12".'],
  [{ id: ID, lines: "the end" }, "lines must be a range"],
  [{ lines: "1-2" }, "lines requires id"],
])("%j is refused with its cause", async (request, message) => {
  await expect(createSession(LOG).recall(request)).rejects.toThrow(message);
});

test("a call and its result name each other, and a call's id returns both", async () => {
  const session = new RecallSession().addBash("cd api && npm test", "1 failed", 1);
  const [callId, resultId] = [session.getLastId("toolCall"), session.getLastId()];
  const resultPage = `[id ${resultId}: bash npm test, exit 1; call: id ${callId}]\n1 failed\n\nCommand exited with code 1`;
  expect(await session.recall({ id: resultId })).toBe(resultPage);
  expect(await session.recall({ id: callId })).toBe(
    `[id ${callId}: bash npm test, arguments, exit 1; result: id ${resultId}]\ncommand: cd api && npm test\n\n${resultPage}`,
  );
});

test("an image is returned if it fits the page", async () => {
  const image = { type: "image", data: "AAAA", mimeType: "image/png" };
  const session = new RecallSession().message({ role: "user", content: [image] }, 1200);
  const retrieve = (maxTokens: number) =>
    answerRequest(session.getArchive(), { id: session.getLastId("user") }, { maxTokens });
  expect((await retrieve(2000)).images).toEqual([image]);
  expect(await retrieve(500)).toMatchObject({ images: [], text: expect.stringContaining("1 image omitted") });
});

test("the continuation of a filtered range keeps the range's end and the filter", async () => {
  const session = createSession(generateLines(1000, (lineNumber) => `case ${lineNumber} failed`));
  expect(await session.recall({ id: ID, query: "failed", lines: "1-500" }, 200)).toMatch(
    /\n(\d+): case \1 failed\n\n\[500 lines match\. Continue with id 000000001, lines "\d+-500" and the same query\]$/,
  );
});

test("the pages fit their budget and add up to the original, however long its lines", async () => {
  const line = fc
    .tuple(fc.constantFrom("ab ", "é", "😀", "\r", "超", " "), fc.nat(400))
    .map(([unit, count]) => unit.repeat(count));
  const lineLists = fc.array(line, { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(lineLists, fc.integer({ min: 120, max: 600 }), async (lines, maxTokens) => {
    const session = createSession(lines.join("\n"));
    let rebuiltText = "";
    for (let range = "1-"; range; ) {
      const page = await session.recall({ id: ID, lines: range }, maxTokens);
      expect(estimatePageTokens(page)).toBeLessThanOrEqual(maxTokens);
      expect(page.isWellFormed()).toBe(true);
      const [body, nextRange] = page.split(/\n\n\[\d+ lines? in all\. Continue with id \d+, lines "(.*)"\]$/);
      rebuiltText += body + (nextRange && !nextRange.includes("@") ? "\n" : "");
      range = nextRange;
    }
    expect(rebuiltText).toBe(lines.join("\n"));
  });
  await fc.assert(property, { seed: 3, numRuns: 20 });
});
