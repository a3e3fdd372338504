import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Host, REPOSITORY_ROOT } from "./hosts.ts";
import { type MockModel, startMockModel } from "./mock-model.ts";
import { createTemporaryDirectory, type FileContents, writeFiles } from "./temporary-directory.ts";

export interface TestEnvironmentOptions {
  /** pi's own settings. */
  settings?: object;
  /** The user's context-keeper.json. Alerts can reach only the devices that `env` names. */
  extensionSettings?: object;
  contextWindow?: number;
  /** Overrides fields of the models in `models.json`, such as `cost`. */
  modelFields?: object;
  /** Additional providers in `models.json`, by name. */
  providers?: object;
  /** Written under `root`: `agent/…`, `project/…`, `bin/…` (first on PATH). A `#!` file is executable. */
  files?: FileContents;
  /** Extensions in load order; relative paths are under `root`. By default, this checkout. */
  extensions?: string[];
  /** Entries of a session to resume, without the header. */
  session?: object[];
  env?: Record<string, string | undefined>;
  args?: string[];
}

export interface TestEnvironment {
  root: string;
  agentDir: string;
  cwd: string;
  sessionFile: string;
  env: Record<string, string | undefined>;
  model: MockModel;
  /** The argv that starts pi in this environment. */
  command: [string, ...string[]];
  remove(): void;
}

export const MODEL_ID = "scripted";

/** A temporary home directory in which pi uses only a mock model, and cannot reach the real desktop or audio device. */
export async function createTestEnvironment(
  host: Host,
  options: TestEnvironmentOptions = {},
): Promise<TestEnvironment> {
  const model = await startMockModel();
  const { path: root, remove: removeRoot } = createTemporaryDirectory();
  const [agentDir, cwd, sessionFile] = [join(root, "agent"), join(root, "project"), join(root, "session.jsonl")];
  const provider = {
    baseUrl: `http://127.0.0.1:${model.port}/v1`,
    api: "openai-completions",
    apiKey: "none",
    models: [MODEL_ID, "other"].map((id) => ({
      id,
      contextWindow: options.contextWindow ?? 200_000,
      maxTokens: 8192,
      input: ["text", "image"],
      cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
      ...options.modelFields,
    })),
  };
  const header = { type: "session", version: 3, id: crypto.randomUUID(), timestamp: new Date().toISOString(), cwd };
  const files = {
    "agent/models.json": JSON.stringify({ providers: { scripted: provider, ...options.providers } }),
    "agent/settings.json": JSON.stringify(options.settings ?? {}),
    "no-sound.conf": "",
    ...(options.extensionSettings && { "agent/context-keeper.json": JSON.stringify(options.extensionSettings) }),
    ...(options.session && {
      "session.jsonl": [header, ...options.session].map((entry) => `${JSON.stringify(entry)}\n`).join(""),
    }),
    ...options.files,
  };
  for (const directory of [cwd, join(root, "tmp")]) mkdirSync(directory);
  writeFiles(root, files);
  const extensions = (options.extensions ?? [REPOSITORY_ROOT]).flatMap((path) => [
    "-e",
    path.startsWith("/") ? path : join(root, path),
  ]);
  return {
    root,
    agentDir,
    cwd,
    sessionFile,
    model,
    env: {
      PATH: `${join(root, "bin")}:${process.env.PATH}`,
      LANG: "C.UTF-8",
      HOME: root,
      PI_CODING_AGENT_DIR: agentDir,
      PI_OFFLINE: "1",
      PI_TELEMETRY: "0",
      ALSA_CONFIG_PATH: join(root, "no-sound.conf"),
      PULSE_SERVER: `unix:${join(root, "no-pulse")}`,
      XDG_RUNTIME_DIR: join(root, "tmp"),
      ...options.env,
    },
    command: [
      ...host.command,
      ...["--provider", "scripted", "--model", MODEL_ID],
      ...(options.session ? ["--session", sessionFile] : []),
      ...extensions,
      ...(options.args ?? []),
    ],
    remove: () => {
      model.close();
      removeRoot();
    },
  };
}
