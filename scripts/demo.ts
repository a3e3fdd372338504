// Opens a real pi with the extension, on a sample session and a scripted model. It needs no API key.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createDemoEnvironment } from "../test/harness/demo-environment.ts";
import { CURRENT_HOST, REPOSITORY_ROOT } from "../test/harness/hosts.ts";

if (!process.stdin.isTTY || !process.stdout.isTTY) {
  console.error("The demo is interactive: run it in a terminal.");
  process.exit(1);
}

console.log("Starting pi 1.x in a temporary directory. Your own pi settings are not used or changed.");
const environment = await createDemoEnvironment(CURRENT_HOST, {
  extensions: [REPOSITORY_ROOT, join(REPOSITORY_ROOT, "scripts/demo-guide.ts")],
  // An installed tokf would wrap the sample test command.
  extensionSettings: { compression: { engine: "builtin" } },
  settings: { quietStartup: true },
  args: ["--no-skills", "--no-context-files"],
});
try {
  // The user's other variables are kept, because they locate the sound server and the desktop.
  const piVariables = Object.entries(environment.env).filter(([name]) => name === "PATH" || name.startsWith("PI_"));
  const [program, ...args] = environment.command;
  const pi = spawn(program, args, {
    cwd: environment.cwd,
    env: { ...process.env, ...Object.fromEntries(piVariables) },
    stdio: "inherit",
  });
  // This process must outlive pi to remove the temporary directory.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => pi.kill());
  const [code] = await once(pi, "exit");
  process.exitCode = code ?? 1;
} finally {
  environment.remove();
}
console.log("The demo is over, and its session and temporary directory are deleted.");
