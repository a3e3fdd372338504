import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createLogLine, filterText, generateLines } from "../support.ts";

const filterMessages = (count: number, createMessage: (index: number) => string) =>
  filterText(generateLines(count, (index) => createLogLine(index, `INFO ${createMessage(index)}`)));

test("keeps the first and last line of each state, and its count", async () => {
  const text = await filterMessages(
    40,
    (index) => `id=${index} outcome=${index >= 20 && index < 30 ? "held" : "paid"}`,
  );
  expect(text.match(/(?<=id=)\d+/g)).toEqual(["0", "20", "29", "39"]);
  expect(text).toMatch(/\n\[40 similar lines in total; outcome=paid ×30, outcome=held ×10\]$/);
});

test.each([
  ["a key and value", (state: string) => `outcome=${state}`, ["paid", "held", "sent", "void"]],
  ["a word", (state: string) => `was ${state}`, ["paid", "held", "sent", "void"]],
  ["a JSON string", (state: string) => `{"outcome":"${state}"}`, ["bezahlt", "abgelehnt", "offen"]],
  ["a code", (state: string) => `code ${state}`, ["200", "302", "404"]],
])("the count of every state can be recovered if the state is %s", async (_description, formatState, states) => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...states), { minLength: 30, maxLength: 90 }), async (sequence) => {
      const text = await filterMessages(
        sequence.length,
        (index) => `id=${1000 + index} ${formatState(sequence[index])}`,
      );
      for (const state of new Set(sequence)) {
        expect(text).toContain(`id=${1000 + sequence.indexOf(state)} `);
        expect(text).toContain(`id=${1000 + sequence.lastIndexOf(state)} `);
        const lines = text.split("\n");
        const sampleIndexes = [...lines.keys()].filter((index) => lines[index].endsWith(formatState(state)));
        const statedCount = new RegExp(`${state} ×(\\d+)`).exec(text)?.[1];
        const groupCount = /^\[(\d+) similar/.exec(lines[sampleIndexes.at(-1) + 1] ?? "")?.[1];
        const remainder = sequence.length - lines.filter((line) => /INFO/.test(line)).length + sampleIndexes.length;
        const expectedCount = sequence.filter((other) => other === state).length;
        expect([Number(statedCount), Number(groupCount), sampleIndexes.length, remainder]).toContain(expectedCount);
      }
    }),
    { seed: 2, numRuns: 20 },
  );
});

test("keeps every state of a field with many states", async () => {
  const text = await filterMessages(40, (index) => `id=${index} reason=${"abcdefghijkl"[index % 12]}`);
  expect(new Set(text.match(/reason=\w$/gm)).size).toBe(12);
});

test.each(["rows=0 in 30ms", "rows=-4 in 30ms", "rows=410 in 2.4s", "rows=410 in 260ms"])(
  "keeps the outlier %s",
  async (outlier) => {
    const createTypical = (index: number) => `rows=${400 + index} in ${20 + (index % 40)}ms`;
    const text = await filterMessages(100, (index) => `stored ${index === 50 ? outlier : createTypical(index)}`);
    expect(text.match(/rows=.*/g)).toEqual([createTypical(0), outlier, createTypical(99)]);
  },
);
