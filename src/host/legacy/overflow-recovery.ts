import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { captureAgentSession } from "../agent-session.ts";

/**
 * pi 0.73 removes the latest response from its in-memory messages before an overflow compaction, and rebuilds them
 * only if that compaction runs. Call this when cancelling it.
 */
export function rebuildAgentMessages(ctx: ExtensionContext): void {
  const session = captureAgentSession(ctx);
  if (session) session.agent.state.messages = session.sessionManager.buildSessionContext().messages;
}
