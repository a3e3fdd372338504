import { expect, test } from "vitest";
import { RecallSession } from "./support.ts";

const BUG = "return Math.floor(tax);";
const createDiff = (path, line) =>
  `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -0,0 +1 @@\n+${line}\n`;

test.each([
  ["a read", "read", { path: "/project/src/tax.ts" }, BUG],
  ["a write", "write", { path: "src/tax.ts", content: BUG }, "ok"],
  ["an earlier edit", "edit", { path: "src/tax.ts", edits: [{ oldText: "x", newText: BUG }] }, "ok"],
  ["cat after cd", "bash", { command: "cd src && cat -n tax.ts | head -20" }, BUG],
  ["sed", "bash", { command: "sed -n '1,20p' src/tax.ts" }, BUG],
  ["grep of one file", "bash", { command: "grep -A 3 'a.b' src/tax.ts" }, BUG],
  ["a recursive grep", "bash", { command: "grep -rn tax src" }, `src/tax.ts:4:${BUG}`],
  ["cat with a glob", "bash", { command: "cat src/*.ts" }, BUG],
  ["git diff", "bash", { command: "git --no-pager diff" }, createDiff("src/tax.ts", BUG)],
  ["git diff in a subdirectory", "bash", { command: "cd src && git diff" }, createDiff("src/tax.ts", BUG)],
  ["the grep tool", "grep", { pattern: "tax", path: "src" }, `tax.ts:4: ${BUG}`],
])("file content from %s is outdated after an edit, in a hit and by id", async (_source, name, args, result) => {
  const session = new RecallSession().addCall(name, args, result);
  const id = session.getLastId(result === "ok" ? "toolCall" : "toolResult");
  expect(await session.recall({ id })).not.toContain("outdated");
  session.addEdit("./src/tax.ts", "a", "b");
  const warning = new RegExp(`^\\[id ${id}.*; outdated: \\S+ changed later by id ${session.getLastId("toolCall")}`);
  expect(await session.recall({ id })).toMatch(warning);
  expect(await session.recall({ query: "Math.floor" })).toMatch(warning);
});

test.each([
  ["a failed edit", (session) => session.addEdit("tax.ts", "a", "b", true), undefined],
  ["an edit of another file", (session) => session.addEdit("web/tax.ts", "a", "b"), undefined],
  ["a test run", (session) => session.addBash("npm test", ""), undefined],
  ["sed -i", (session) => session.addBash("sed -i s/a/b/ tax.ts", ""), "outdated"],
  ["git stash", (session) => session.addBash("git stash", ""), "possibly outdated"],
])("the warning on a read that is followed by %s", async (_operation, addOperation, expected) => {
  const session = new RecallSession().addCall("read", { path: "tax.ts" }, BUG);
  const id = session.getLastId();
  expect(/(possibly )?outdated/.exec(await addOperation(session).recall({ id }))?.[0]).toBe(expected);
});

test("each read cites only the changes after it, in whichever order they are recalled", async () => {
  const session = new RecallSession();
  for (let round = 0; round < 3; round++) session.addCall("read", { path: "a.ts" }).addEdit("a.ts", "a", "b");
  const [firstRead, firstEdit, , , lastRead, lastEdit] = session.getItems("toolCall");
  expect(await session.recall({ id: lastRead.counterpart.id })).toContain(`changed later by id ${lastEdit.id}]`);
  expect(await session.recall({ id: firstRead.counterpart.id })).toContain(
    `by 3 calls, from id ${firstEdit.id} to id ${lastEdit.id}]`,
  );
  expect(await session.recall({ id: lastEdit.id })).not.toContain("outdated");
});

test.each([
  ["git diff", createDiff("Makefile", "rsync dist") + createDiff("tax.ts", BUG)],
  ["grep -rn . .", `Makefile:2:rsync dist\n${"\n".repeat(4)}tax.ts:1:${BUG}`],
])("a hit in the output of %s is outdated only if its own file changed", async (command, output) => {
  const session = new RecallSession().addBash(command, output).addEdit("Makefile", "a", "b");
  expect(await session.recall({ query: "rsync" })).toContain("outdated: Makefile changed later");
  expect(await session.recall({ query: "Math.floor" })).not.toContain("outdated");
});
