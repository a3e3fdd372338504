import { AgentSession, type ExtensionContext } from "@mariozechner/pi-coding-agent";

/**
 * pi's `AgentSession` has public members that the extension API lacks, such as the retry events on pi 0.73.
 * `ctx` holds no reference to that object, so one method call is intercepted to read `this`.
 */
export function captureAgentSession(ctx: ExtensionContext): AgentSession | undefined {
  const { prototype } = AgentSession;
  const originalMethod = prototype.getContextUsage;
  let session: AgentSession | undefined;
  prototype.getContextUsage = function (this: AgentSession): undefined {
    session = this;
  };
  try {
    ctx.getContextUsage();
  } finally {
    prototype.getContextUsage = originalMethod;
  }
  return session;
}
