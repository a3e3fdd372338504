import { expect, test, vi } from "vitest";
import { createBlock } from "../../src/ui/document.ts";
import { createDetailScreen } from "../../src/ui/pager.ts";
import { createTestOverlay, pressKeys, THEME } from "./support.ts";

const createTextTab = (name, text, screenFields = {}) => ({
  name,
  createScreen: () => ({ ...createDetailScreen([createBlock(text)], THEME), ...screenFields }),
});
const NUMBERED_LINES = Array.from({ length: 100 }, (_, index) => `line ${index + 1}`).join("\n");

test.each([
  [["j", "\x1b[B", "j", "k"], 3],
  [["G"], 79],
  [["G", "j", "\x1b[A"], 78],
  [["\x1b[103;2u"], 79],
  [["G", "g", "k"], 1],
  [["\x1b[6~", "\x06", "\x1b[5~"], 22],
  [["\x04", "\x04", "\x15"], 12],
  [["G", "\x02"], 58],
  [["j", "\t", "\x1b[Z"], 2],
])("the keys %j scroll line %i to the top", (keys, lineNumber) => {
  const overlay = createTestOverlay({ tabs: [createTextTab("A", NUMBERED_LINES), createTextTab("B", "")] });
  expect(/line (\d+)/.exec(pressKeys(overlay, keys))[1]).toBe(String(lineNumber));
});

test("a search shows its match count and wraps around; Escape clears it before it closes the overlay", async () => {
  const close = vi.fn();
  const overlay = createTestOverlay({ tabs: [createTextTab("A", "a.b A.B axb\n\na.b")] }, 24, { close });
  pressKeys(overlay, "/a.b");
  await expect.poll(() => pressKeys(overlay)).toContain(" 1/3 ");
  expect(pressKeys(overlay, "\rnn")).toContain(" 3/3 ");
  expect(pressKeys(overlay, "nNN")).toContain(" 2/3 ");
  expect(pressKeys(overlay, "/qq\r")).toContain("no match");
  expect(pressKeys(overlay, "\x1b")).toContain("q back");
  expect(close).not.toHaveBeenCalled();
  pressKeys(overlay, "\x1b");
  expect(close).toHaveBeenCalledOnce();
});

test("errors in a key handler or a tab are displayed, and the other tabs stay reachable", async () => {
  const throwError = () => {
    throw new Error("sync failure");
  };
  const actions = { pin: throwError, remove: () => Promise.reject(new Error("async failure")) };
  const overlay = createTestOverlay({
    tabs: [createTextTab("A", "first", { actions }), { name: "B", createScreen: throwError }],
  });
  expect(pressKeys(overlay, "p")).toContain("sync failure");
  pressKeys(overlay, "d");
  await expect.poll(() => pressKeys(overlay)).toContain("async failure");
  expect(pressKeys(overlay, "2")).toContain("This tab cannot be displayed: sync failure");
  expect(pressKeys(overlay, "\t")).toContain("first");
});

test("a notification that is wider than the footer is displayed in full", () => {
  const actions = { pin: () => `first ${"word ".repeat(30)}last` };
  const overlay = createTestOverlay({ tabs: [createTextTab("A", "text", { actions })] });
  expect(pressKeys(overlay, "p")).toMatch(/│ first word[\s\S]*└─ .*last/);
});

test("a prefetched tab is created once, after the first frame", async () => {
  const createScreen = vi.fn(createTextTab("B", "second").createScreen);
  const overlay = createTestOverlay({
    tabs: [createTextTab("A", ""), { name: "B", isPrefetched: true, createScreen }],
  });
  pressKeys(overlay);
  expect(createScreen).not.toHaveBeenCalled();
  await expect.poll(() => createScreen, { interval: 5 }).toHaveBeenCalled();
  expect(pressKeys(overlay, "2")).toContain("second");
  expect(createScreen).toHaveBeenCalledOnce();
});
