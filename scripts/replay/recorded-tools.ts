import { readFileSync } from "node:fs";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { Type } from "typebox";
import type { Recording } from "./recording.ts";

/** A pi extension that overrides each recorded tool to return the recorded result, so that no command runs. */
export default function registerRecordedTools(pi: ExtensionAPI): void {
  const { toolNames, results }: Recording = JSON.parse(readFileSync(`${process.env.HOME}/recording.json`, "utf8"));
  for (const name of toolNames)
    pi.registerTool({
      name,
      label: name,
      description: "A recorded tool.",
      parameters: Type.Object({}, { additionalProperties: true }),
      async execute(callId) {
        const { text = "", isError = true } = results[callId] ?? {};
        if (isError) throw new Error(text);
        return { content: [{ type: "text", text }], details: {} };
      },
    });
}
