import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createStubArguments, formatMutationBody } from "../../src/session/content-refs.ts";

const REPLACEMENT = { oldText: "a", newText: "b" };

test.each([
  ["write", { path: "a.ts", content: "text" }, "text"],
  ["edit", { path: "a.ts", ...REPLACEMENT }, "--- oldText\na\n+++ newText\nb"],
  ["edit", { path: "a.ts", edits: [REPLACEMENT] }, "--- oldText\na\n+++ newText\nb"],
  ["edit", { path: "a.ts", edits: [null] }, "path: a.ts\nedits.0: null"],
  ["write", undefined, ""],
])("the body of %s %j", (name, args, expected) => {
  expect(formatMutationBody({ name, arguments: args })).toBe(expected);
});

test("any arguments that a model sends can be formatted and stubbed", async () => {
  const args = fc.dictionary(fc.constantFrom("content", "edits", "oldText", "newText"), fc.jsonValue());
  const call = fc.record({ name: fc.constantFrom("edit", "write"), arguments: fc.option(args, { nil: undefined }) });
  const property = fc.property(call, (toolCall) => {
    expect(formatMutationBody(toolCall)).toBeTypeOf("string");
    expect(createStubArguments(toolCall, "stub")).toBeTypeOf("object");
  });
  await fc.assert(property, { seed: 1 });
});
