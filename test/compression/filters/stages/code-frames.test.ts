import { expect, test } from "vitest";
import { filterText } from "../support.ts";

test("reduces a code frame to the marked line and its labels", async () => {
  expect(await filterText("error: bad\n  |\n3 | let a;\n4 |   b(a);\n  |     ^ moved here\n5 | }\n")).toBe(
    "error: bad\n4| b(a);\n  ^ moved here",
  );
});

test.each(["warning: unused variable ‘a’", "Warnung: Variable »a« wird nicht verwendet"])(
  "removes the code frame of a warning that quotes its identifier: %s",
  async (message) => {
    const warning = `a.c:2:7: ${message} [-Wunused-variable]`;
    expect(await filterText(`${warning}\n    2 |   int a;\n      |       ^`)).toBe(warning);
  },
);

test("keeps a table with numbers and bars", async () => {
  const table = " id | name\n----+------\n  1 | ash\n  2 | elm";
  expect(await filterText(table)).toBe(table);
});
