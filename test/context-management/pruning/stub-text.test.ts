import { expect, test } from "vitest";
import { createBashExchange, createBranchState, createReadExchange, generateSource } from "../../harness/fixtures.ts";
import { createSession, formatStubs } from "./support.ts";

test("a stub has the label, the size and the id of its history item", () => {
  const session = createSession(createReadExchange("src/cart.ts"));
  const { id } = createBranchState(session)
    .getHistory()
    .items.find(({ kind }) => kind === "toolResult");
  expect(formatStubs(session)).toEqual([
    expect.stringMatching(String.raw`^\[pruned: read src/cart\.ts, [\d.]+k tokens; context_recall ${id}\]$`),
  ]);
});

test.each([
  [
    createBashExchange("npm test 2>&1 | tail -60", `${generateSource(60)}\n Tests  40 failed | 2 passed\n Duration 3s`),
    "failed bash npm test (failures in output: Tests 40 failed | 2 passed)",
  ],
  [
    createBashExchange("make", "cc a.c\n\x1b[31ma.c:3: error: no type\x1b[0m\n\nCommand exited with code 2", true),
    "failed bash make (exit 2: a.c:3: error: no type)",
  ],
  [{ ...createReadExchange("a.ts", "ENOENT"), isError: true }, "failed read a.ts (ENOENT)"],
  [createBashExchange("cat test.log | tail", "Tests  40 failed"), "bash cat test.log"],
])("a stub states a failure only if there was one: %#", (exchange, expected) => {
  expect(formatStubs(createSession(exchange))[0].replace(/(, \S+ tokens)?; context_recall.*/, "")).toBe(
    `[pruned: ${expected}`,
  );
});
