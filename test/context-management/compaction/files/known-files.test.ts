import * as fc from "fast-check";
import { expect, test } from "vitest";
import { joinLines } from "../../../../src/context-management/compaction/files/fragments.ts";
import { KnownFiles } from "../../../../src/context-management/compaction/files/known-files.ts";
import {
  createBashExchange,
  createBranchState,
  createReadExchange,
  createWriteExchange,
} from "../../../harness/fixtures.ts";
import { createEditExchange, createSession, getKnownFile } from "../support.ts";

const SOURCE = "import { sum } from './sum.ts';\n\nexport function total(order) {\n  return sum(order.lines);\n}\n";
const READ = createReadExchange("cart.ts", SOURCE);
const getTexts = (file) => file.fragments.map(({ lines }) => joinLines(lines));
const getFile = (...exchanges) => getKnownFile(createSession(...exchanges), "cart.ts");

test("every known line is current, and exactly placed lines have their true numbers", async () => {
  const operation = fc.record({
    type: fc.constantFrom("read", "edit", "edit", "sed", "grep", "write"),
    position: fc.nat(60),
    length: fc.integer({ min: 1, max: 12 }),
    newLength: fc.nat(4),
  });
  await fc.assert(
    fc.property(fc.array(operation, { maxLength: 14 }), (operations) => {
      let lineCount = 0;
      const createLine = () => (++lineCount % 5 === 0 ? "}" : `const uniqueValue${lineCount} = compute();`);
      const lines = Array.from({ length: 50 }, createLine);
      const exchanges = operations.flatMap(({ type, position, length, newLength }) => {
        const start = position % lines.length;
        const text = lines.slice(start, start + length).join("\n");
        const remainingCount = lines.length - start - length;
        if (type === "write") return createWriteExchange("cart.ts", lines.join("\n"));
        if (type === "sed") return createBashExchange(`sed -n '${start + 1},${start + length}p' cart.ts`, `${text}\n`);
        if (!text.includes("unique")) return [];
        if (type === "grep") return createBashExchange(`grep -A ${length} x cart.ts`, `${text}\n`);
        if (type === "read") {
          const notice =
            remainingCount > 0 ? `\n\n[${remainingCount} more lines in file. Use offset=9 to continue.]` : "";
          return { name: "read", args: { path: "cart.ts", offset: start + 1, limit: length }, result: text + notice };
        }
        const newLines = Array.from({ length: newLength + 1 }, createLine);
        lines.splice(start, length, ...newLines);
        return createEditExchange("cart.ts", text, newLines.join("\n"));
      });
      const file = getFile(...exchanges);
      for (const fragment of file?.fragments ?? []) {
        const expected = fragment.isPositionExact
          ? lines.slice(fragment.startLine - 1, fragment.startLine - 1 + fragment.lines.length)
          : lines;
        expect(expected.join("\n")).toContain(joinLines(fragment.lines));
      }
      if (file?.isComplete) expect(getTexts(file)).toEqual([lines.join("\n")]);
    }),
    { seed: 12, numRuns: 400 },
  );
});

test.each([
  ["a list", { edits: [{ oldText: "sum(order.lines)", newText: "0" }] }],
  ["a JSON string", { edits: JSON.stringify([{ oldText: "sum(order.lines)", newText: "0" }]) }],
  ["top-level fields", { oldText: "sum(order.lines)", newText: "0" }],
])("an edit given as %s applies, under any spelling of the path", (_shape, args) => {
  const file = getFile(READ, { name: "edit", args: { path: "@./src/../cart.ts", ...args }, result: "ok" });
  expect(getTexts(file)).toEqual([SOURCE.replace("sum(order.lines)", "0")]);
  expect(file.isComplete).toBe(true);
});

test("an edit with LF line ends applies to a file with CRLF", () => {
  const read = createReadExchange("cart.ts", "first line\r\nsecond line\r\nthird line");
  expect(getTexts(getFile(read, createEditExchange("cart.ts", "first line\nsecond", "new")))).toEqual([
    "new line\nthird line",
  ]);
});

test("replacements in one call match the original text, not each other's", () => {
  const edits = [
    { oldText: "import { sum } from './sum.ts';", newText: "// was: return sum(order.lines);" },
    { oldText: "return sum(order.lines);", newText: "return 0;" },
  ];
  const file = getFile(READ, { name: "edit", args: { path: "cart.ts", edits }, result: "ok" });
  expect(getTexts(file)).toEqual([
    "// was: return sum(order.lines);\n\nexport function total(order) {\n  return 0;\n}\n",
  ]);
});

test.each([
  createBashExchange("sed -i 's/sum/add/' cart.ts", ""),
  createBashExchange("cd src && cat > ../cart.ts <<'EOF'\nx\nEOF", ""),
  createBashExchange("git checkout -- cart.ts", ""),
  createBashExchange("rm *.ts", ""),
  { name: "edit", args: { path: "cart.ts", input: "12ab|x" }, result: "ok" },
])("$args.command$args.input discards the known text", (exchange) => {
  expect(getFile(READ, exchange)).toMatchObject({ fragments: [], invalidatedBy: { kind: "toolResult" } });
});

test.each([
  ["operation", createBashExchange("git stash", "")],
  ["operation", createBashExchange("npx prettier --write .", "")],
  ["operation", createBashExchange("python3 -c \"open('cart.ts','w')\"", "")],
  ["operation", { name: "apply_patch", args: { patch: "*** Update File: cart.ts" }, result: "ok" }],
  ["failedEdit", createEditExchange("cart.ts", "x", "y", { isError: true, result: "Could not find the exact text" })],
])("%s can leave doubt, which a new read removes", (cause, exchange) => {
  expect(getFile(READ, exchange).doubt).toMatchObject({ cause });
  expect(getFile(READ, exchange, READ).doubt).toBeUndefined();
});

test.each(["git diff cart.ts", "grep -n sum cart.ts | head", "gofmt -w other.go", "npm test"])(
  "%s leaves no doubt",
  (command) => {
    expect(getFile(READ, createBashExchange(command, ""))).toMatchObject({ isComplete: true, doubt: undefined });
  },
);

test("evidence of a change outside the session discards the earlier text", () => {
  expect(getTexts(getFile(READ, createEditExchange("cart.ts", "text that was never read", "new text")))).toEqual([
    "new text",
  ]);
  const conflictingRead = createBashExchange("sed -n 1,1p cart.ts", "// another first line\n");
  expect(getTexts(getFile(READ, conflictingRead))).toEqual(["// another first line"]);
});

test("a read in parallel with a change is in doubt", () => {
  const session = createSession().addResponse("", [createBashExchange("sed -i s/a/b/ cart.ts", ""), READ]);
  expect(getKnownFile(session, "cart.ts").doubt).toMatchObject({ cause: "operation" });
});

test.each([
  ["typographic quotes", "const label = “total”;\nunread line"],
  ["only the end of the last known line", '";\nunread line'],
])("an edit that matches with %s removes the line that it replaced", (_kind, oldText) => {
  const read = createBashExchange("head -2 cart.ts", 'const first = 1;\nconst label = "total";\n');
  expect(getTexts(getFile(read, createEditExchange("cart.ts", oldText, "new")))).toEqual(["const first = 1;", "new"]);
});

test("content that another extension redacts later is forgotten", () => {
  const session = createSession(createReadExchange("cart.ts", "SECRET"));
  const branch = createBranchState(session);
  const knownFiles = new KnownFiles(branch.getHistory()).update();
  branch.applyEntry(
    session.entry("context_edit", { targetId: session.entries[2].id, replacement: { content: "[redacted]" } }),
  );
  branch.getHistory();
  expect([...knownFiles.update().files.values()].flatMap(getTexts)).toEqual(["[redacted]"]);
});
