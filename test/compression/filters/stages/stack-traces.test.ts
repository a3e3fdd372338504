import { expect, test } from "vitest";
import { filterText } from "../support.ts";

test("keeps the user's frames", async () => {
  const userTrace = "Error: no\n    at pay (/app/pay.js:3:1)";
  const libraryFrames = "    at run (/app/node_modules/x/i.js:1:1)\n    at go (node:internal/a:1:1)";
  expect(await filterText(`${userTrace}\n${libraryFrames}`)).toBe(userTrace);
});

test("keeps the top frame if all frames are in libraries", async () => {
  const top = "Error: no\n    at parse (/app/node_modules/pg/a.js:1:1)";
  expect(await filterText(`${top}\n    at run (/app/node_modules/pg/b.js:1:1)`)).toBe(top);
});

test("keeps one cycle of a recursion, with its depth", async () => {
  const cycle = "    at a (/app/a.js:1:1)\n    at b (/app/a.js:2:1)\n";
  expect(await filterText(cycle.repeat(50))).toBe(`${cycle}[last 2 lines ×50]`);
});
