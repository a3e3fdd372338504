import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getBlockReason } from "../../../src/context-management/pruning/stub-guard.ts";
import { createBashExchange, createBranchState, createWriteExchange } from "../../harness/fixtures.ts";
import { SessionBuilder } from "../../harness/session-builder.ts";
import { createTemporaryDirectory } from "../../harness/temporary-directory.ts";
import { createSession, formatStubs } from "./support.ts";

const STUB = "[pruned: read app/[id]/page.tsx, 1.2k tokens; context_recall 123456789]";
const checkCall = (name, args, prompt = "Go.") =>
  getBlockReason(
    { name, arguments: args },
    createBranchState(new SessionBuilder().addUserMessage(prompt)).getHistory(),
  );

test.each([
  ["write", { path: "a.ts", content: `// header\n${STUB}\n` }],
  ["write", { path: "a.ts", content: "[pruned: write text, 1.2k tokens]" }],
  ["edit", { path: "a.ts", edits: [{ newText: "real" }, { newText: STUB }] }],
  ["edit", { path: "a.ts", oldText: "real", newText: "[pruned]" }],
  ["bash", { command: `cat > a.ts <<'END'\n${STUB}\nEND` }],
  ["mcp__files__write_many", { files: [{ name: "a.ts", lines: [STUB] }] }],
])("blocks %s %j", async (name, args) => {
  expect(await checkCall(name, args)).toContain("not file content");
});

test.each([
  ["write", { path: "a.ts", content: "log(`[pruned: $" + "{count} branches]`);" }],
  ["write", { path: "a.ts", content: "const [pruned] = split(tree); // [pruned: 3 nodes]" }],
  ["grep", { pattern: "[pruned]" }],
  ["context_recall", { id: STUB }],
])("allows %s %j", async (name, args) => {
  expect(await checkCall(name, args)).toBeUndefined();
});

test("allows a stub that the file or a user message already contains", async () => {
  using directory = createTemporaryDirectory({ "notes.md": STUB });
  expect(await checkCall("edit", { path: `${directory.path}/notes.md`, oldText: STUB, newText: "" })).toBeUndefined();
  expect(await checkCall("write", { path: "a.md", content: STUB }, `Document ${STUB}`)).toBeUndefined();
});

test("blocks every stub that pruning produces", async () => {
  const text = fc.string({ unit: "binary", size: "medium" });
  const property = fc.asyncProperty(text, text, fc.boolean(), async (command, output, isError) => {
    const session = createSession(createBashExchange(command, output, isError), createWriteExchange(command, output));
    for (const stub of formatStubs(session)) expect(await checkCall("bash", { command: stub })).toContain("blocked");
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
