import { expect, test } from "vitest";
import { filterText, generateLines } from "../support.ts";

const getStatus = (index: number) => (index === 7 ? "FAIL" : "PASS");

test.each([
  [
    "vitest",
    (index: number) => `stdout | a.test.ts > t${index}\nquery ${index} done\n`,
    " FAIL  a.test.ts > t7\n Test Files  1 failed",
  ],
  [
    "jest",
    (index: number) =>
      `${getStatus(index)} t${index}.js\n  ● Console\n\n    console.log\n      query ${index} done\n\n      at q (db.js:1:1)\n`,
    "Test Suites: 1 failed",
  ],
  [
    "go",
    (index: number) =>
      `=== RUN   T${index}\n    a_test.go:3: query ${index} done\n--- ${getStatus(index)}: T${index} (0.00s)`,
    "FAIL",
  ],
])("collapses the output of passing tests, but not of a failing test, under %s", async (_tool, createTest, ending) => {
  const text = await filterText(generateLines(20, createTest) + ending);
  expect(text.match(/query \d+/g)).toEqual(["query 0", "query 7", "query 19"]);
});
