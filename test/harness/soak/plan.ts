import { createSeededRandom, generateSampleTasks, type SampleTask } from "../sample-session.ts";

const ACTIONS = [
  "reload",
  "reload",
  "fork",
  "compact",
  "prune",
  "prune",
  "restore",
  "export",
  "toggle cooldown",
  "toggle cooldown",
] as const;
const TASKS_PER_ACTION = 2;
/** Sessions are few, so that they grow long. */
const SESSION_COUNT = 3;

export type SoakAction = (typeof ACTIONS)[number] | "new session";
export type SoakStep = SampleTask | SoakAction;

/** At least `turnCount` turns. Actions are drawn without replacement, so that a short plan contains all of them. */
export function planSoak(turnCount: number, seed: number): SoakStep[] {
  const [random, tasks] = [createSeededRandom(seed), generateSampleTasks(seed)];
  const steps: SoakStep[] = [];
  let remainingActions: SoakAction[] = [];
  for (let [plannedTurnCount, taskNumber, sessionNumber] = [0, 1, 1]; plannedTurnCount < turnCount; taskNumber++) {
    if (plannedTurnCount >= (turnCount * sessionNumber) / SESSION_COUNT) {
      steps.push("new session");
      sessionNumber++;
    }
    const task = tasks.next().value;
    steps.push(task);
    plannedTurnCount += task.steps.length + 1;
    if (taskNumber % TASKS_PER_ACTION > 0) continue;
    if (remainingActions.length === 0) remainingActions = [...ACTIONS];
    steps.push(...remainingActions.splice(random(remainingActions.length), 1));
  }
  return steps;
}
