import { expect, test } from "vitest";
import { parseFileViews } from "../../../../src/context-management/compaction/files/file-views.ts";
import { joinLines } from "../../../../src/context-management/compaction/files/fragments.ts";
import { CWD, createBashExchange, createBranchState, createReadExchange } from "../../../harness/fixtures.ts";
import { createSession } from "../support.ts";

const parseViews = (exchange) =>
  parseFileViews(createBranchState(createSession(exchange)).getHistory().items.at(-1), CWD).flatMap(
    ({ path, fragments }) =>
      fragments.map(({ startLine, lines }) => [path.slice(CWD.length + 1), startLine, joinLines(lines)]),
  );

test.each([
  ["cd src && cat a.ts", "one\ntwo\n", [["src/a.ts", 1, "one\ntwo\n"]]],
  ["head -n 2 a.ts", "one\ntwo\n", [["a.ts", 1, "one\ntwo"]]],
  [
    "sed -n '7,8p' a.ts; sed -n 1,1p b.ts",
    "7\n8\n1\n",
    [
      ["a.ts", 7, "7\n8"],
      ["b.ts", 1, "1"],
    ],
  ],
  [
    "nl -ba a.go | sed -n '4,9p'; cat -n b.go",
    "     4\t\tx\n     5\t\n     1\ty\n",
    [
      ["a.go", 4, "\tx\n"],
      ["b.go", 1, "y"],
    ],
  ],
  [
    "grep -n -A 1 x a.ts",
    "3:x\n4-y\n--\n9:x2\n",
    [
      ["a.ts", 3, "x\ny"],
      ["a.ts", 9, "x2"],
    ],
  ],
  ["grep -B1 x a.ts | head -30", "w\nx\n", [["a.ts", undefined, "w\nx"]]],
])("%s shows file content", (command, output, expected) => {
  expect(parseViews(createBashExchange(command, output))).toEqual(expected);
});

test.each([
  "cat a.ts b.ts",
  "cat a.ts | tr a b",
  "cat a.ts; echo done",
  "cat a.ts > b.ts",
  "sed -n '1,5p' a.ts; sed -n '1,5p' b.ts",
  "grep x a.ts",
  "grep -A 2 -o x a.ts",
  "cat $FILE.ts",
])("the output of %s is not attributed to a file", (command) => {
  expect(parseViews(createBashExchange(command, "one\ntwo\n"))).toEqual([]);
});

test("pi's notices, images and URLs are not file content", () => {
  expect(parseViews(createReadExchange("a.ts", "x\n\n[Showing lines 1-1 of 9. Use offset=2 to continue.]"))).toEqual([
    ["a.ts", 1, "x"],
  ]);
  expect(parseViews(createBashExchange("cat a.ts", "x\n\n[Showing lines 9-9 of 9. Full output: /tmp/f]"))).toEqual([]);
  expect(parseViews(createReadExchange("a.png", "Read image file [image/png]"))).toEqual([]);
  expect(parseViews(createReadExchange("https://example.com/a.html", "x"))).toEqual([]);
});
