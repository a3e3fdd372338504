import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Host, REPOSITORY_ROOT } from "../hosts.ts";
import { estimateRequestTokens } from "../mock-model.ts";
import { connectRpc, type RpcClient } from "../rpc.ts";
import type { SampleTask } from "../sample-session.ts";
import { writeTaskFixtures } from "../task-fixtures.ts";
import { createTestEnvironment, type TestEnvironmentOptions } from "../test-environment.ts";
import { AlertOracle, avoidThresholdMargin, CONTEXT_WINDOW } from "./oracle.ts";
import type { SoakAction, SoakStep } from "./plan.ts";
import type { ResourceSample } from "./probe.ts";

const OUTPUT_TOKENS = 20;
/** A fork goes back this many prompts. */
const FORK_DEPTH = 2;
const LONG_COOLDOWN_MS = 86_400_000;
const EXPORT_FILE = "export.json";

/** The extension's commands, each with the notification that shows that it had an effect. */
const EXTENSION_COMMANDS: Partial<Record<SoakAction, [command: string, success: RegExp]>> = {
  prune: ["/context-prune --yes", /undoes it/],
  restore: ["/context-restore --all --yes", /Restored/],
  export: [`/context-export ${EXPORT_FILE}`, /^Wrote/m],
};

/** Runs the steps of a plan in one pi, with or without the extension. */
export class SoakDriver {
  readonly pi: RpcClient;
  readonly oracle: AlertOracle = new AlertOracle();
  /** How often each operation had an effect. A prune that found nothing is not counted. */
  readonly counts: Partial<Record<SoakAction | "turn" | "auto-compaction", number>> = {};
  private readonly isBaseline: boolean;

  private constructor(pi: RpcClient, isBaseline: boolean) {
    this.pi = pi;
    this.isBaseline = isBaseline;
  }

  /** Without `extensions`, the driver is the baseline. */
  static async start(host: Host, { extensions = [], ...options }: TestEnvironmentOptions = {}): Promise<SoakDriver> {
    const environment = await createTestEnvironment(host, {
      ...options,
      contextWindow: CONTEXT_WINDOW,
      settings: { compaction: { keepRecentTokens: 4000 } },
      extensions: [join(REPOSITORY_ROOT, "test/harness/soak/probe.ts"), ...extensions],
    });
    Object.assign(environment.env, {
      TMPDIR: join(environment.root, "tmp"),
      SOAK_SOURCE_DIRECTORY: join(REPOSITORY_ROOT, "src/"),
    });
    // A first start compiles the extension, after which pi's compiler holds about 5 MB more. Later ones use its cache.
    const warmUpClient = await connectRpc(environment);
    await warmUpClient.runCommand("/soak-compile").finally(warmUpClient.quit);
    return new SoakDriver(await connectRpc(environment), extensions.length === 0);
  }

  /** Throws if pi, or the extension, reports an error. */
  async runStep(step: SoakStep): Promise<void> {
    const { pi } = this;
    if (typeof step !== "string") await this.runTask(step);
    else if (await this.runAction(step)) this.incrementCount(step);
    const errors = [
      ...pi.getNotifications().filter((notification) => /^(context-keeper|\/context\S*):/.test(notification)),
      ...pi.events.filter(({ type }) => type === "extension_error").map(({ error }) => error),
      pi.stderr(),
    ].filter(Boolean);
    if (errors.length > 0) throw new Error(errors.join("\n"));
    this.observeCompactions();
    pi.events.length = 0;
  }

  async readSample(): Promise<ResourceSample & { sessionBytes: number }> {
    const { sessionFile } = await this.pi.send({ type: "get_state" });
    const sampleJson = (await this.pi.runCommand("/soak-read")).split("\n").find((line) => line.startsWith("{"));
    return {
      ...JSON.parse(sampleJson ?? ""),
      sessionBytes: statSync(sessionFile, { throwIfNoEntry: false })?.size ?? 0,
    };
  }

  private incrementCount(operation: keyof SoakDriver["counts"]): void {
    this.counts[operation] = (this.counts[operation] ?? 0) + 1;
  }

  private async runTask(task: SampleTask): Promise<void> {
    const replies = writeTaskFixtures(this.pi, task);
    this.pi.model.fallback = (request) => {
      // Only a request for a summary comes without tools.
      if (!request.tools?.length) return { text: "The work so far went well." };
      this.observeCompactions();
      const tokens = avoidThresholdMargin(estimateRequestTokens(request) + OUTPUT_TOKENS);
      this.oracle.observe(tokens);
      this.incrementCount("turn");
      return { ...replies.shift(), promptTokens: tokens - OUTPUT_TOKENS, outputTokens: OUTPUT_TOKENS };
    };
    await this.pi.prompt(task.prompt);
    this.oracle.expectedRunAlertCount++;
    const failedCall = this.pi.events.find(({ type, isError }) => type === "tool_execution_end" && isError);
    if (failedCall || replies.length > 0)
      throw new Error(`A task failed or did not complete: ${JSON.stringify(failedCall)}`);
  }

  /** Resolves to whether `action` had an effect. */
  private async runAction(action: SoakAction): Promise<boolean> {
    const { pi } = this;
    const extensionCommand = EXTENSION_COMMANDS[action];
    let hasEffect = true;
    if (extensionCommand)
      hasEffect = !this.isBaseline && extensionCommand[1].test(await pi.runCommand(extensionCommand[0]));
    else if (action === "toggle cooldown") await this.toggleCooldown();
    else if (action === "reload") await pi.runCommand("/soak-reload");
    else if (action === "compact") hasEffect = await this.compact();
    else if (action === "fork") hasEffect = await this.fork();
    else {
      await pi.send({ type: "new_session" });
      this.oracle.rearm();
    }
    rmSync(join(pi.cwd, EXPORT_FILE), { force: true });
    this.observeCompactions();
    if (!this.isBaseline) await this.observeDisplayedUsage();
    return hasEffect;
  }

  private observeCompactions(): void {
    for (const event of this.pi.events) {
      const isCompaction = (event.type === "compaction_end" && event.result) || event.entry?.type === "compaction";
      if (!isCompaction || event.isObserved) continue;
      event.isObserved = true;
      this.oracle.rearm();
      if (event.reason !== "manual") this.incrementCount("auto-compaction");
    }
  }

  private async toggleCooldown(): Promise<void> {
    this.oracle.isCooldownLong = !this.oracle.isCooldownLong;
    const cooldownMs = this.oracle.isCooldownLong ? LONG_COOLDOWN_MS : 0;
    if (!this.isBaseline) await this.pi.runCommand(`/context-settings alerts.cooldownMs ${cooldownMs}`);
  }

  private compact(): Promise<boolean> {
    return this.pi.send({ type: "compact" }).then(
      () => true,
      (error: Error) => (/Nothing to compact|Already compacted/.test(error.message) ? false : Promise.reject(error)),
    );
  }

  private async fork(): Promise<boolean> {
    const { messages } = await this.pi.send({ type: "get_fork_messages" });
    const { entryId } = messages.at(-FORK_DEPTH) ?? messages.at(-1);
    return !(await this.pi.send({ type: "fork", entryId })).cancelled;
  }

  /** Between responses, the oracle observes the usage that /context-warn-status displays. */
  private async observeDisplayedUsage(): Promise<void> {
    const summary = await this.pi.runCommand("/context-warn-status");
    const usageMatch = /^Usage: ~?([\d,]+) .*/m.exec(summary);
    if (!usageMatch?.[1]) throw new Error(`/context-warn-status displayed no usage: ${summary}`);
    // Usage is estimated only after a compaction entry. The one that undoes a compaction has no RPC event.
    if (usageMatch[0].includes("estimated")) this.oracle.rearm();
    else this.oracle.observe(Number(usageMatch[1].replaceAll(",", "")));
  }
}
