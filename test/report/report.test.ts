import { expect, test } from "vitest";
import { renderText } from "../../src/report/text.ts";
import { createBashExchange, NO_USAGE } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { addCompaction, buildSessionReport, createTwoRunSession } from "./support.ts";

test("the latest run's report covers work from before its compaction, and nothing from an earlier run", async () => {
  const report = await buildSessionReport(createTwoRunSession());
  expect(report.headline).toMatch(/^Run finished after 6m · 45 requests · \$0\.\d\d \(session \$0\.\d\d\)$/);
  expect(report.summaryLines[1]).toMatch(/^About \d+–\d+ requests \(\d+m.*\) until the compaction budget \(100k\)\.$/);
  expect(report.needsAttention).toBe(true);
  expect(report.sections).toMatchObject([
    { rows: [{ subject: "bash npm test", description: "exit 1", excerpt: ["FAIL cart.test.ts"] }] },
    {
      rows: [
        { subject: "finished", description: "The run finished. Muted. Delivered: warning." },
        { subject: "threshold", description: "Context passed the 50k threshold. Failed: desktop. Delivered: sound." },
      ],
    },
    { rows: [{ subject: "src/cart.ts", description: "write ×1" }] },
    { summary: expect.stringContaining("(compaction "), rows: [{ description: expect.stringContaining("→ ~12k") }] },
  ]);
});

test("the session's report covers every run, and its duration excludes idle time", async () => {
  const report = await buildSessionReport(createTwoRunSession(), "all", { sessionCostDollars: 9 });
  expect(report.headline).toMatch(
    /^2 runs \(latest finished\) · 6m active · 47 requests · .*other branches \$9\.00\)$/,
  );
  expect(renderText(report)).toContain("Files changed: 2\n  notes.md: write ×1\n  src/cart.ts: write ×1");
});

test("the chart marks an alert at the request before it, and a compaction at the first smaller bar", async () => {
  const session = createTwoRunSession();
  addCompaction(session, 3000);
  const { values = [], marks = [] } = (await buildSessionReport(session)).chart ?? {};
  expect(Object.fromEntries(marks)).toEqual({ 31: "!", 32: "C", 45: "C" });
  expect([values[32], values[45]]).toEqual([12_000, 3000]);
});

test("a run that ends in a provider error reports that error as a failure", async () => {
  const failedResponse = { with: { stopReason: "error", errorMessage: "429 quota exceeded", ...NO_USAGE } };
  const text = renderText(
    await buildSessionReport(new SessionBuilder().addUserMessage("Go.").addResponse("", [], failedResponse)),
  );
  expect(text).toMatch(/^Run failed after 5s · 0 requests · no cost recorded/);
  expect(text).toContain("model request: failed\n      429 quota exceeded");
  expect(text).toContain("No chart");
});

test("a run without a final response is in progress only while pi is busy", async () => {
  const session = new SessionBuilder().addUserMessage("Go.").addResponse("", [createBashExchange("make")]);
  expect((await buildSessionReport(session)).headline).toMatch(/^Run ended without an answer after 9s/);
  expect((await buildSessionReport(session, "latest", { isRunning: true })).headline).toMatch(
    /^Run in progress after 10m/,
  );
});

test("a session without a run has no report", async () => {
  expect(await buildSessionReport(new SessionBuilder(), "all")).toBeUndefined();
});
