import stripAnsi from "strip-ansi";
import { expect, test, vi } from "vitest";
import { createBlock } from "../../src/ui/document.ts";
import { Pager } from "../../src/ui/pager.ts";
import { THEME } from "./support.ts";

test("creates only the blocks that are on the screen", () => {
  const getBlock = vi.fn((index) => createBlock(`block ${index}`));
  const pager = new Pager({ length: 1_000_000, at: getBlock }, THEME);
  pager.scroll(Number.POSITIVE_INFINITY);
  expect(pager.render(80, 20).at(-1)).toBe("block 999999");
  expect(new Set(getBlock.mock.calls.flat()).size).toBeLessThan(25);
});

test("scrolls to a match in the middle of a 5 MB line, and to its end", () => {
  const pager = new Pager([createBlock(`${"x".repeat(3e6 + 500)}needle${"y".repeat(2e6)}END`)], THEME);
  const renderText = () => stripAnsi(pager.render(80, 20).join(""));
  pager.setQuery("needle");
  expect(renderText()).toContain("xxxneedleyyy");
  pager.scroll(Number.POSITIVE_INFINITY);
  expect(renderText()).toContain("END");
});
