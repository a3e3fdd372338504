import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { text as readAll } from "node:stream/consumers";
import type { Host } from "./hosts.ts";
import { getMessageText, type MockResponse, type ModelRequest } from "./mock-model.ts";
import { createTestEnvironment, type TestEnvironment, type TestEnvironmentOptions } from "./test-environment.ts";

// biome-ignore lint/suspicious/noExplicitAny: pi's RPC events differ by type and by host.
export type RpcEvent = { type: string } & Record<string, any>;

export interface RpcClient extends TestEnvironment {
  pid: number;
  events: RpcEvent[];
  stderr(): string;
  /** Resolves to the first matching event at or after `startIndex`. */
  waitFor(matches: (event: RpcEvent) => boolean, startIndex?: number): Promise<RpcEvent>;
  write(message: object): void;
  /** Sends an RPC command and resolves to its data. */
  send(command: object): Promise<RpcEvent>;
  /** Sends a prompt that the model answers with `replies`. Resolves to the last model request once pi is idle. */
  prompt(message: string, ...replies: MockResponse[]): Promise<ModelRequest>;
  /** Runs a slash command. Resolves to its notifications. */
  runCommand(command: string): Promise<string>;
  /** Makes the model call a tool. Resolves to the result that the model received. */
  callTool(name: string, args: unknown): Promise<{ text: string; isError: boolean }>;
  getNotifications(startIndex?: number): string[];
  /** The latest text in the status bar. */
  getStatus(): string | undefined;
  /** Terminates pi but keeps its environment, so that `connectRpc` can resume the session. */
  quit(): Promise<void>;
  stop(): Promise<void>;
}

const TIMEOUT_MS = 45_000;
/** pi 1.x does not exit on SIGTERM while a dialog is open. */
const QUIT_GRACE_MS = 5000;

/** Detached, pi has no controlling terminal, so its alerts cannot reach the terminal that runs the tests. */
function spawnPi(
  { command: [program, ...baseArgs], cwd, env }: TestEnvironment,
  args: string[],
): ChildProcessWithoutNullStreams {
  const child = spawn(program, [...baseArgs, ...args], { cwd, env, detached: true });
  // A write after pi has exited is reported by `waitFor`, as a missing response.
  child.stdin.on("error", () => {});
  return child;
}

export async function connectRpc(environment: TestEnvironment, args: string[] = []): Promise<RpcClient> {
  const child = spawnPi(environment, ["--mode", "rpc", ...args]);
  const exited = once(child, "exit");
  const events: RpcEvent[] = [];
  const outputEvents = new EventEmitter();
  let [stderr, partialLine, lastId] = ["", "", 0];
  child.stderr.on("data", (data) => (stderr += data));
  child.stdout.setEncoding("utf8").on("data", (data: string) => {
    const lines = (partialLine + data).split("\n");
    partialLine = lines.pop() ?? "";
    for (const line of lines) events.push(JSON.parse(line));
    outputEvents.emit("update");
  });
  child.on("close", () => outputEvents.emit("update"));
  const getUiRequests = (method: string, startIndex = 0): RpcEvent[] =>
    events.slice(startIndex).filter((event) => event.method === method);

  const pi: RpcClient = {
    ...environment,
    pid: child.pid ?? 0,
    events,
    stderr: () => stderr,
    async waitFor(matches, startIndex = 0) {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      for (
        let nextIndex = startIndex;
        !signal.aborted;
        await once(outputEvents, "update", { signal }).catch(() => {})
      ) {
        for (const event of events.slice(nextIndex)) if (matches(event)) return event;
        nextIndex = events.length;
        if (child.stdout.closed) break;
      }
      throw new Error(`pi exited or timed out without an event that matches ${matches}\n${stderr}`);
    },
    write: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
    async send(command) {
      const [id, startIndex] = [String(++lastId), events.length];
      pi.write({ id, ...command });
      const response = await pi.waitFor((event) => event.type === "response" && event.id === id, startIndex);
      if (!response.success) throw new Error(response.error);
      return response.data;
    },
    async prompt(message, ...replies) {
      const startIndex = events.length;
      environment.model.replies.push(...replies);
      await pi.send({ type: "prompt", message });
      await pi.waitFor((event) => event.type === "agent_end", startIndex);
      for (let isBusy = true; isBusy; ) {
        const state = await pi.send({ type: "get_state" });
        isBusy = state.isStreaming || state.isCompacting;
      }
      return environment.model.requests.at(-1) ?? { messages: [] };
    },
    async runCommand(command) {
      const startIndex = events.length;
      await pi.send({ type: "prompt", message: command });
      return pi.getNotifications(startIndex).join("\n");
    },
    async callTool(name, args) {
      const startIndex = events.length;
      const { messages } = await pi.prompt("go", { tools: [{ name, args }] });
      const result = messages.findLast((message) => message.role === "tool");
      const { isError } = await pi.waitFor((event) => event.type === "tool_execution_end", startIndex);
      return { text: result ? getMessageText(result) : "", isError };
    },
    getNotifications: (startIndex) => getUiRequests("notify", startIndex).map((event) => event.message),
    getStatus: () => getUiRequests("setStatus").at(-1)?.statusText,
    async quit() {
      child.kill();
      const killTimer = setTimeout(() => child.kill("SIGKILL"), QUIT_GRACE_MS);
      await exited.finally(() => clearTimeout(killTimer));
    },
    stop: () => pi.quit().finally(environment.remove),
  };
  await pi.send({ type: "get_state" }).catch(async (error: unknown) => {
    await pi.stop();
    throw error;
  });
  return pi;
}

export const startRpc = async (host: Host, options?: TestEnvironmentOptions): Promise<RpcClient> =>
  connectRpc(await createTestEnvironment(host, options));

/** Runs pi until it exits, with `args`, such as `["-p", "hello"]`. */
export async function runToExit(
  environment: TestEnvironment,
  args: string[],
): Promise<{ stdout: string; stderr: string; code: number }> {
  const child = spawnPi(environment, args);
  child.stdin.end();
  const [stdout, stderr, [code]] = await Promise.all([
    readAll(child.stdout),
    readAll(child.stderr),
    once(child, "exit"),
  ]);
  return { stdout, stderr, code };
}
