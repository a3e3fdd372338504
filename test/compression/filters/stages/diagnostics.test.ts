import { expect, test } from "vitest";
import { filterText, generateLines } from "../support.ts";

test("prints a repeated message once, with every location", async () => {
  expect(await filterText(generateLines(3, (index) => `a.c:${index}:1: warning: unused value`))).toBe(
    "a.c:0:1: warning: unused value\n  [same at a.c:1:1, a.c:2:1]",
  );
});

test("prints a directory once, unless base names are ambiguous", async () => {
  const filterWarnings = (getPath: (index: number) => string) =>
    filterText(generateLines(8, (index) => `${getPath(index)}:1:1: warning: unused value`));
  expect(await filterWarnings((index) => `src/f${index}.c`)).toContain("src/{f1.c:1:1, f2.c:1:1,");
  expect(await filterWarnings((index) => `m${index >> 1}/f${index % 2}.c`)).toContain("m1/f0.c:1:1, m1/f1.c:1:1");
});

test("keeps each source line, unless the message quotes an identifier", async () => {
  const filterErrors = (message: string) =>
    filterText(generateLines(3, (index) => `a.c:${index}:1: error: ${message}\n ${index} | use(x${index});\n   | ^`));
  expect(await filterErrors("this call is not allowed")).toContain("[same at a.c:2:1] use(x2)");
  expect(await filterErrors("'use' is not declared")).toContain("[same at a.c:1:1, a.c:2:1]");
  expect(await filterErrors("« use » non déclaré")).toContain("[same at a.c:1:1, a.c:2:1]");
});

test.each([
  ["differ in a detail", (index: number) => `A.java:${index}: error: cannot find symbol\n  symbol: s${index}`],
  ["locate a test failure", (index: number) => `test ${index}\nt.py:${index}: AssertionError`],
])("does not group diagnostics that %s", async (_description, createDiagnostic) => {
  const output = generateLines(3, createDiagnostic);
  expect(await filterText(output)).toBe(output.trim());
});
