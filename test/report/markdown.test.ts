import { expect, test } from "vitest";
import { renderMarkdown } from "../../src/report/markdown.ts";
import { buildSessionReport, createSessionWithText } from "./support.ts";

test("text from the session stays inside code spans", async () => {
  const markdown = renderMarkdown(await buildSessionReport(createSessionWithText("`` ![a](b) <img>\n# c`")));
  expect(markdown).toContain("- ``` `` ![a](b) <img> # c` ```: write ×1");
  const outsideCode = markdown.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/gs, "");
  expect(outsideCode).toContain("## Files changed: 1");
  expect(outsideCode).not.toMatch(/img|!\[|# c/);
});
