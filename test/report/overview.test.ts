import { visibleWidth } from "@mariozechner/pi-tui";
import * as fc from "fast-check";
import stripAnsi from "strip-ansi";
import { expect, test } from "vitest";
import { renderOverview } from "../../src/report/overview.ts";
import { createBashExchange, createWriteExchange } from "../harness/fixtures.ts";
import { addAlert, buildSessionReport, createSessionWithText, createTwoRunSession } from "./support.ts";

const THEME = { fg: (_color, text) => `\x1b[36m${text}\x1b[39m`, bold: (text) => `\x1b[1m${text}\x1b[22m` } as never;

test("at any size from 80×24 on, the overview fits, and each row is either displayed or counted", async () => {
  const session = createTwoRunSession().addUserMessage("Continue.");
  for (let index = 0; index < 40; index++) {
    session.addResponse("", [
      createWriteExchange(`src/模块-${index}.ts`),
      createBashExchange(`job-${index}`, "no", true),
    ]);
    addAlert(session, "stuck", "The run repeated one failing call 6 times. ".repeat(3), { sound: "worked" });
  }
  const report = await buildSessionReport(session);
  const sizes = fc.record({ width: fc.integer({ min: 76, max: 200 }), height: fc.integer({ min: 22, max: 70 }) });
  const property = fc.property(sizes, (size) => {
    const lines = renderOverview(report, size, THEME);
    expect(lines.length).toBeLessThanOrEqual(size.height);
    expect(Math.max(...lines.map(visibleWidth))).toBeLessThanOrEqual(size.width);
    const text = stripAnsi(lines.join("\n"));
    for (const [heading, rowPattern] of Object.entries({ failures: /job-/g, Alerts: /stuck:/g, changed: /模块/g })) {
      const hiddenCount = Number(new RegExp(`${heading}: 40 · (\\d+) hidden`).exec(text)?.[1] ?? 0);
      expect((text.match(rowPattern)?.length ?? Number.NaN) + hiddenCount).toBe(40);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 12, examples: [[{ width: 76, height: 22 }]] });
});

test("control sequences in a path, command or output do not reach the terminal", async () => {
  const report = await buildSessionReport(createSessionWithText("a\x1b]52;c;x\x07b\x1b[2Jc\r\u202ed"));
  const text = renderOverview(report, { width: 76, height: 22 }, THEME).join(" ");
  expect(text.replaceAll("\x1b", "ESC").replace(/ESC\[\d+m/g, "")).not.toMatch(/ESC|[\p{Cc}\p{Bidi_Control}]/u);
});
