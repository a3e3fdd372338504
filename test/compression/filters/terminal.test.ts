import { expect, test } from "vitest";
import { parseTerminalOutput } from "../../../src/compression/filters/terminal.ts";

test("removes colors and overwritten progress, and keeps other overwritten text", async () => {
  expect(await parseTerminalOutput("\x1b[31m10%\x1b[0m\r50%\rdisk is full\rdone\r")).toEqual({
    lines: ["disk is full", "done"],
    redrawCount: 2,
  });
});

test("cursor-up erases progress lines and stops at any other line", async () => {
  const { lines } = await parseTerminalOutput("left 3 of 5 open\nfiles 1/9\n\x1b[2A\x1b[Kfiles 9/9");
  expect(lines).toEqual(["left 3 of 5 open", "files 9/9"]);
});
