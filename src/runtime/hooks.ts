import type { ExtensionAPI, ExtensionContext, RegisteredCommand } from "@mariozechner/pi-coding-agent";
import type { HostEvent, HostEventHandler, HostEventSource } from "../host/types.ts";
import { getErrorMessage, sanitizeLine } from "../utils/format.ts";
import type { Notifier } from "./notifier.ts";

type Command = Omit<RegisteredCommand, "name" | "sourceInfo">;
type UntypedHandler = (event: unknown, ctx: ExtensionContext) => unknown;

/** Registers event handlers and commands so that an exception in them never reaches pi. */
export class GuardedHooks implements HostEventSource {
  private readonly pi: ExtensionAPI;
  private readonly notifier: Notifier;
  private readonly handlersByType = new Map<string, UntypedHandler[]>();

  constructor(pi: ExtensionAPI, notifier: Notifier) {
    this.pi = pi;
    this.notifier = notifier;
  }

  /**
   * Like `pi.on`, but an exception leaves the event unchanged and is reported once. Handlers of one `type` run in
   * registration order, and pi receives the last defined result. They share one subscription, because pi 1.x rebuilds
   * its message list after every `turn_end` subscriber.
   */
  on<Type extends HostEvent["type"]>(type: Type, handler: HostEventHandler<Type>): void {
    const handlers = this.handlersByType.getOrInsert(type, []);
    if (handlers.push(handler as UntypedHandler) > 1) return;
    const subscribe = this.pi.on.bind(this.pi) as unknown as (type: string, dispatch: UntypedHandler) => void;
    subscribe(type, async (event, ctx) => {
      let result: unknown;
      for (const handle of handlers) result = (await this.runGuarded(ctx, type, () => handle(event, ctx))) ?? result;
      return result;
    });
  }

  /** Registers a command. Its handler receives trimmed arguments, and an exception becomes an error notification. */
  registerCommand(name: string, command: Command): void {
    this.pi.registerCommand(name, {
      ...command,
      handler: (args, ctx) =>
        command
          .handler(args.trim(), ctx)
          .catch((error: unknown) =>
            this.notifier.notify(ctx, `/${name}: ${sanitizeLine(getErrorMessage(error))}`, "error"),
          ),
    });
  }

  /** Runs `task` and reports an exception once. Required in timers, where an uncaught exception terminates pi. */
  async runGuarded<Result>(
    ctx: ExtensionContext,
    taskName: string,
    task: () => Result,
  ): Promise<Awaited<Result> | undefined> {
    try {
      return await task();
    } catch (error) {
      this.notifier.warnOnce(ctx, `${taskName} failed: ${getErrorMessage(error)}`);
      return undefined;
    }
  }
}
