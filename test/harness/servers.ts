import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";

export type ServerProcess = ChildProcessByStdio<null, Readable, null> & { pid: number };

export interface ServerGroup {
  /** A temporary directory, with a path short enough for sockets. */
  directory: string;
  start(argv: [string, ...string[]], env?: NodeJS.ProcessEnv): ServerProcess;
  /** Terminates the servers, including suspended ones, and removes the directory. */
  stop(): Promise<void>;
}

/** Passes a server group to `build`, and stops the group if `build` rejects. */
export async function withServers<T>(build: (group: ServerGroup) => Promise<T>): Promise<T> {
  const { path: directory, remove } = mkdtempDisposableSync(join(tmpdir(), "servers-"));
  const servers: { server: ServerProcess; exited: Promise<unknown> }[] = [];
  const killServers = (): void => {
    for (const { server } of servers) for (const signal of ["SIGCONT", "SIGTERM"] as const) server.kill(signal);
  };
  // A script that crashes must not leave its servers running.
  process.on("exit", killServers);
  const group: ServerGroup = {
    directory,
    start([program, ...args], env) {
      const server = spawn(program, args, {
        env: { PATH: process.env.PATH, HOME: directory, XDG_RUNTIME_DIR: directory, ...env },
        stdio: ["ignore", "pipe", "ignore"],
      }) as ServerProcess;
      servers.push({ server, exited: once(server, "exit").catch(() => {}) });
      return server;
    },
    async stop() {
      process.off("exit", killServers);
      killServers();
      await Promise.all(servers.map(({ exited }) => exited));
      remove();
    },
  };
  return build(group).catch(async (error: unknown) => {
    await group.stop();
    throw error;
  });
}
