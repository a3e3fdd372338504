import * as fc from "fast-check";
import { expect, test } from "vitest";
import { StuckDetector } from "../../src/alerts/stuck-detector.ts";

/** Each step is a call letter and a result number. An uppercase letter fails. Returns the step numbers that alert. */
function findAlertSteps(steps: string) {
  const detector = new StuckDetector();
  return steps
    .trim()
    .split(" ")
    .flatMap((step, index) => {
      const resultHash = step.charCodeAt(0) * 1000 + Number(step.slice(1));
      const observation = { callHash: step.toLowerCase().charCodeAt(0), resultHash, failed: /^[A-Z]/.test(step) };
      return detector.observe(observation) ? [index + 1] : [];
    });
}

const generateSteps = (count: number, formatStep: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => formatStep(index)).join(" ");

test.each([
  ["one failing call", "A ".repeat(40), [8]],
  ["two failing calls", "A B ".repeat(20), [8]],
  ["a successful call and a failing one", "r A ".repeat(20), [16]],
  ["an edit that is applied and reverted", "e T1 f T2 ".repeat(10), [16]],
  ["the same calls in varying order", "A r A A s r A s A A r r A A A A", [16]],
  ["a second loop after the call succeeded", `${"A ".repeat(9)}a ${"A ".repeat(9)}`, [8, 17]],
  ["a second loop after new results", `${"A ".repeat(9)}x y z ${"A ".repeat(9)}`, [8, 19]],
  ["a second loop with another failure", `${"A ".repeat(9)}${"B ".repeat(9)}`, [8, 17]],
  ["one loop with occasional other calls", generateSteps(5, (index) => `${"A ".repeat(9)}r${index}`), [8]],
])("alerts once per episode: %s", (_title, steps, expected) => {
  expect(findAlertSteps(steps)).toEqual(expected);
});

test.each([
  ["successful polling", "a ".repeat(50)],
  ["polling that succeeds after a few failures", `${"s A ".repeat(6)}a`],
  ["failures that decrease", generateSteps(30, (index) => `T${30 - index}`)],
  ["a different edit before each identical failure", generateSteps(30, (index) => `e${index} T`)],
  ["a failing check beside a growing log", generateSteps(30, (index) => `A l${index}`)],
  ["a flaky test", "A A A a ".repeat(10)],
])("does not alert for %s", (_title, steps) => {
  expect(findAlertSteps(steps)).toEqual([]);
});

test("any cycle of up to 12 calls with a failure alerts exactly once within ten repeats", async () => {
  const cycles = fc.uniqueArray(fc.constantFrom(..."bCdEfGhIjKlM"), { maxLength: 11 }).map((calls) => ["A", ...calls]);
  const property = fc.property(cycles, fc.nat(20), (cycle, prefixLength) => {
    const prefix = generateSteps(prefixLength, (index) => `z${index}`);
    const alertSteps = findAlertSteps(`${prefix} ${`${cycle.join(" ")} `.repeat(30)}`);
    expect(alertSteps).toHaveLength(1);
    expect(alertSteps[0]).toBeLessThanOrEqual(prefixLength + 10 * cycle.length);
  });
  await fc.assert(property, { seed: 1 });
});
