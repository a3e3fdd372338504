import type { MockResponse } from "./mock-model.ts";
import type { SampleTask } from "./sample-session.ts";
import { writeFiles } from "./temporary-directory.ts";
import type { TestEnvironment } from "./test-environment.ts";

/** Writes the files with which pi's real tools produce a sample task's results. Returns the model's responses. */
export function writeTaskFixtures({ root, cwd }: TestEnvironment, { steps, answer }: SampleTask): MockResponse[] {
  const responses = steps.map(({ text, exchange: { name, args, result } }): MockResponse => {
    const { path = "", command = "" } = args as { path?: string; command?: string };
    if (name === "read") writeFiles(cwd, { [path]: result });
    if (name === "bash")
      writeFiles(root, { [`bin/${command.replace(/ .*/, "")}`]: `#!/bin/sh\ncat <<'E'\n${result}E\n` });
    return { text: text || undefined, tools: [{ name, args }] };
  });
  return [...responses, { text: answer }];
}
