import { deepStrictEqual, ok } from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PULSE_PROGRAMS } from "../audio.ts";
import { DESKTOP_PROGRAMS } from "../desktop.ts";
import { type Host, REPOSITORY_ROOT } from "../hosts.ts";
import type { RpcClient } from "../rpc.ts";
import type { TestEnvironmentOptions } from "../test-environment.ts";
import { waitUntil } from "../wait.ts";
import { SoakDriver } from "./driver.ts";
import { FaultInjector, type Faults } from "./fault-injector.ts";
import { findLeakedFiles, findLeakedProcesses } from "./leaks.ts";
import { THRESHOLDS } from "./oracle.ts";
import { planSoak, type SoakStep } from "./plan.ts";

export const SOAK_PROGRAMS: string[] = [...PULSE_PROGRAMS, ...DESKTOP_PROGRAMS];

export interface MemorySample {
  turn: number;
  baselineBytes: number;
  addedBytes: number;
  budgetBytes: number;
}

export interface SoakReport {
  counts: SoakDriver["counts"];
  alertCount: number;
  runAlertCount: number;
  /** How often the cooldown withheld an alert. */
  delayedCheckCount: number;
  /** The alerts that were sent while a server was frozen or killed. */
  faultAlertCount: number;
  memory: MemorySample[];
}

/** The cost that does not depend on the session, mostly compiled code: about 11 MB, varying by 2 MB. */
const MEMORY_ALLOWANCE_BYTES = 15_000_000;
/** Only the alerts that are in progress when a session is closed leave their file. */
const MAX_DELIVERY_FILES_PER_SESSION = 10;
const STEPS_PER_SAMPLE = 25;
/** The faults of successive alerts, repeated. The first three cover every fault in a short soak. */
const FAULT_SEQUENCE: readonly Faults[] = [
  { sound: "frozen", desktop: "frozen" },
  { sound: "killed", desktop: "killed" },
  {},
  ...([{ sound: "frozen" }, { desktop: "killed" }, { sound: "killed" }, { desktop: "frozen" }] as const).flatMap(
    (faults) => [{}, {}, faults, {}],
  ),
];
const ALERT_LOG = "soak/alerts.jsonl";

function readAlertLog({ root }: RpcClient): { thresholds: number[]; runAlertCount: number } {
  const lines = readFileSync(join(root, ALERT_LOG), "utf8").split("\n").slice(0, -1);
  const alerts = lines.map((line) => JSON.parse(line));
  return {
    thresholds: alerts.filter(({ event }) => event !== "finished").map(({ thresholdTokens }) => thresholdTokens),
    runAlertCount: alerts.filter(({ event }) => event === "finished").length,
  };
}

const waitForSubprocessExit = (pi: RpcClient): Promise<boolean> =>
  waitUntil(
    () => findLeakedProcesses(pi).length === 0,
    () => `these processes to end: ${findLeakedProcesses(pi).join("; ")}`,
    { timeoutMs: 60_000, intervalMs: 50 },
  );

/** Runs a plan with the extension and in a baseline pi. Its methods throw at the first violated invariant. */
class Soak {
  readonly report: SoakReport;
  private readonly extensionDriver: SoakDriver;
  private readonly baselineDriver: SoakDriver;
  private readonly faultInjector: FaultInjector;
  private roundIndex = 0;

  constructor(extensionDriver: SoakDriver, baselineDriver: SoakDriver, faultInjector: FaultInjector) {
    [this.extensionDriver, this.baselineDriver, this.faultInjector] = [extensionDriver, baselineDriver, faultInjector];
    this.report = {
      counts: extensionDriver.counts,
      alertCount: 0,
      runAlertCount: 0,
      delayedCheckCount: 0,
      faultAlertCount: 0,
      memory: [],
    };
  }

  async runPlan(plan: SoakStep[]): Promise<void> {
    await this.faultInjector.injectFaults(this.getFaults());
    for (const [index, step] of plan.entries()) {
      await this.runStep(step);
      if (this.extensionDriver.oracle.expectedThresholds.length > this.report.alertCount) await this.finishRound();
      const nextStep = plan[index + 1];
      // Also samples each session at its maximum length.
      if (index % STEPS_PER_SAMPLE === 0 || !nextStep || nextStep === "new session") await this.sampleResources();
    }
    const { pi } = this.extensionDriver;
    await pi.quit();
    await waitForSubprocessExit(pi);
    await this.checkAlerts();
    const { deliveryFiles = [], otherFiles = [] } = Object.groupBy(findLeakedFiles(pi), (path) =>
      path.includes("/deliveries/") ? "deliveryFiles" : "otherFiles",
    );
    deepStrictEqual(
      otherFiles.map((path) => path.replace(/\d+$/, "N")),
      ["agent/context-keeper/last-sound/N"],
    );
    const sessionCount = 1 + plan.filter((step) => step === "fork" || step === "new session").length;
    ok(
      deliveryFiles.length <= MAX_DELIVERY_FILES_PER_SESSION * sessionCount,
      `${deliveryFiles.length} delivery files remain`,
    );
  }

  private getFaults(): Faults {
    return FAULT_SEQUENCE[this.roundIndex % FAULT_SEQUENCE.length] ?? {};
  }

  private async runStep(step: SoakStep): Promise<void> {
    await Promise.all([this.extensionDriver.runStep(step), this.baselineDriver.runStep(step)]);
    // On pi 0.73, a prompt that directly follows a run would extend that run.
    const { pi, oracle } = this.extensionDriver;
    await waitUntil(
      () => readAlertLog(pi).runAlertCount >= oracle.expectedRunAlertCount,
      () => `run alert ${oracle.expectedRunAlertCount}`,
    );
  }

  private async finishRound(): Promise<void> {
    const { pi, oracle } = this.extensionDriver;
    // A delivery in progress must survive a reload of the instance that started it.
    if (this.roundIndex % 5 === 0) await this.runStep("reload");
    await waitUntil(
      () => readAlertLog(pi).thresholds.length >= oracle.expectedThresholds.length,
      () => `the alerts at ${oracle.expectedThresholds}, received ${readAlertLog(pi).thresholds}`,
    );
    await waitForSubprocessExit(pi);
    await this.checkAlerts();
    this.roundIndex++;
    await this.faultInjector.injectFaults(this.getFaults());
  }

  private async checkAlerts(): Promise<void> {
    const { pi, oracle } = this.extensionDriver;
    const { expectedThresholds, expectedRunAlertCount } = oracle;
    deepStrictEqual(readAlertLog(pi), { thresholds: expectedThresholds, runAlertCount: expectedRunAlertCount });
    const newAlertCount = expectedThresholds.length - this.report.alertCount;
    // Run alerts are silent.
    await this.faultInjector.expectAlerts({
      sound: newAlertCount,
      desktop: newAlertCount + expectedRunAlertCount - this.report.runAlertCount,
    });
    this.report.runAlertCount = expectedRunAlertCount;
    this.report.delayedCheckCount = oracle.delayedCheckCount;
    this.report.alertCount += newAlertCount;
    if (Object.keys(this.getFaults()).length > 0) this.report.faultAlertCount += newAlertCount;
  }

  private async sampleResources(): Promise<void> {
    const [extensionSample, baselineSample] = await Promise.all([
      this.extensionDriver.readSample(),
      this.baselineDriver.readSample(),
    ]);
    ok(
      extensionSample.timers.length === 1,
      `Only the next check should be pending, but these are: ${extensionSample.timers.join("; ")}`,
    );
    const sample: MemorySample = {
      turn: this.extensionDriver.counts.turn ?? 0,
      baselineBytes: baselineSample.memoryBytes,
      addedBytes: extensionSample.memoryBytes - baselineSample.memoryBytes,
      budgetBytes: extensionSample.sessionBytes + MEMORY_ALLOWANCE_BYTES,
    };
    this.report.memory.push(sample);
  }
}

/** The samples at which the extension exceeded its memory budget. */
export const getOverBudgetSamples = ({ memory }: SoakReport): MemorySample[] =>
  memory.filter(({ addedBytes, budgetBytes }) => addedBytes >= budgetBytes);

/** Rejects on a crash, an error message, a leak, or a missed or duplicate alert. The caller evaluates the memory. */
export async function runSoak(host: Host, turnCount: number, seed: number): Promise<SoakReport> {
  await using resources = new AsyncDisposableStack();
  const faultInjector = resources.adopt(await FaultInjector.start(), (injector) => injector.stop());
  const startDriver = async (options?: TestEnvironmentOptions): Promise<SoakDriver> =>
    resources.adopt(await SoakDriver.start(host, options), ({ pi }) => pi.stop());
  const command = ["sh", "-c", `cat >> "$HOME/${ALERT_LOG}"`];
  const extensionDriver = await startDriver({
    extensions: [REPOSITORY_ROOT],
    env: faultInjector.env,
    files: { [ALERT_LOG]: "" },
    extensionSettings: {
      alerts: { thresholdTokens: THRESHOLDS, cooldownMs: 0, longRunMs: 0, command },
      compression: { engine: "builtin" },
      pruning: { keepRecentTokens: 4000 },
    },
  });
  const soak = new Soak(extensionDriver, await startDriver(), faultInjector);
  await soak.runPlan(planSoak(turnCount, seed)).catch((error: Error) => {
    throw new Error(`At turn ${extensionDriver.counts.turn} of seed ${seed}: ${error.message}`, { cause: error });
  });
  return soak.report;
}
