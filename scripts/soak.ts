// npm run soak -- [--host legacy|current] [--turns 2000] [--seed 1]
import { parseArgs } from "node:util";
import { findExecutable } from "../src/utils/paths.ts";
import { HOSTS } from "../test/harness/hosts.ts";
import {
  getOverBudgetSamples,
  type MemorySample,
  runSoak,
  SOAK_PROGRAMS,
  type SoakReport,
} from "../test/harness/soak/soak.ts";

const formatMegabytes = (bytes: number): string => (bytes / 1e6).toFixed(1).padStart(9);

const formatMemoryRow = ({ turn, baselineBytes, addedBytes, budgetBytes }: MemorySample): string =>
  `${String(turn).padStart(6)}${[baselineBytes, addedBytes, budgetBytes].map(formatMegabytes).join("")}`;

function formatReport(report: SoakReport): string {
  const overBudgetCount = getOverBudgetSamples(report).length;
  return [
    Object.entries(report.counts)
      .map(([operation, count]) => `${operation}: ${count}`)
      .join(", "),
    `${report.alertCount} alerts, ${report.faultAlertCount} of them with a server frozen or killed; none missed or duplicated.`,
    `${report.runAlertCount} run popups. The cooldown withheld an alert in ${report.delayedCheckCount} checks.`,
    "No crash, and no leaked process, timer or temporary file.",
    "Heap and buffers after garbage collection, with pi's compile cache warm:",
    "  turn  base MB added MB   budget",
    ...report.memory.map(formatMemoryRow),
    overBudgetCount > 0
      ? `FAILED: memory was over budget in ${overBudgetCount} samples.`
      : "Memory stayed within its budget.",
  ].join("\n");
}

const { values } = parseArgs({
  options: {
    host: { type: "string" },
    turns: { type: "string", default: "2000" },
    seed: { type: "string", default: "1" },
  },
});
const [turns, seed] = [Number(values.turns), Number(values.seed)];
const hosts = HOSTS.filter(({ name }) => name === (values.host ?? name));
if (hosts.length === 0 || !(turns >= 100) || !Number.isInteger(turns) || !Number.isInteger(seed)) {
  console.error("Usage: npm run soak -- [--host legacy|current] [--turns 100 or more] [--seed N]");
  process.exit(2);
}
const missingPrograms = SOAK_PROGRAMS.filter((name) => !findExecutable(name));
if (missingPrograms.length > 0) {
  console.error(`The soak needs ${missingPrograms.join(", ")}.`);
  process.exit(2);
}

for (const host of hosts) {
  console.log(`\nSoaking the ${host.name} host: ${turns} turns, seed ${seed}. This takes minutes.`);
  try {
    const report = await runSoak(host, turns, seed);
    console.log(formatReport(report));
    if (getOverBudgetSamples(report).length > 0) process.exitCode = 1;
  } catch (error) {
    console.error("FAILED:", error);
    process.exitCode = 1;
  }
}
