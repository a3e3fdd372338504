import { expect, test } from "vitest";
import { getOverBudgetSamples, runSoak, SOAK_PROGRAMS } from "../harness/soak/soak.ts";
import { describeEachHost } from "../harness/suites.ts";

const [TURN_COUNT, SEED] = [150, 1];

describeEachHost("a short soak", SOAK_PROGRAMS, (host) => {
  test("leaks nothing, alerts exactly when due and stays within its memory budget", { timeout: 400_000 }, async () => {
    const report = await runSoak(host, TURN_COUNT, SEED);
    expect(getOverBudgetSamples(report)).toEqual([]);
    // Guards against a plan that exercises too little.
    expect(Object.keys(report.counts)).toEqual(
      expect.arrayContaining(["reload", "new session", "fork", "compact", "prune", "restore", "export"]),
    );
    expect(report.runAlertCount).toBeGreaterThan(0);
    expect(report.delayedCheckCount).toBeGreaterThan(0);
    expect(report.counts.turn).toBeGreaterThanOrEqual(TURN_COUNT);
    expect(report.faultAlertCount).toBeGreaterThanOrEqual(2);
    expect(report.alertCount).toBeGreaterThan(report.faultAlertCount);
  });
});
