import { setImmediate } from "node:timers/promises";
import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { Type } from "typebox";
import type { Services } from "../accounting/register.ts";
import { RECALL_TOOL_NAME } from "../session/original-output.ts";
import { createLazyImport } from "../utils/lazy-import.ts";
import type { BrowsedItem } from "./browser.ts";
import { normalizeRequest, RECALLED_MESSAGE_TYPE } from "./protocol.ts";
import { renderRecalledMessage, TOOL_RENDERERS } from "./renderers.ts";

const loadToolModule = createLazyImport(() => import("./tool.ts"));
const loadBrowserModule = createLazyImport(() => import("./browser.ts"));
const loadActivationModule = createLazyImport(() => import("./activation.ts"));
/** The dependencies of the tool and the browser, in steps that each block pi's thread only briefly. */
const LOADING_STEPS: readonly (() => Promise<unknown>)[] = [
  createLazyImport(() => import("../utils/shell-invocation.ts")),
  createLazyImport(() => import("../session/outcome.ts")),
  createLazyImport(() => import("./search-index.ts")),
  createLazyImport(() => import("./search.ts")),
  createLazyImport(() => import("./retrieve.ts")),
];

async function loadInSteps<Module>(loadModule: () => Promise<Module>): Promise<Module> {
  for (const loadStep of LOADING_STEPS) await loadStep().then(() => setImmediate());
  return loadModule();
}

export interface RecallApi {
  /** The hits for `query`, best first. An empty `query` lists the whole history, newest first. */
  browseHistory(ctx: ExtensionContext, query: string, signal?: AbortSignal): Promise<BrowsedItem[]>;
  /** Registers the tool again, which is the only way to make pi rebuild its tool registry. */
  refreshToolRegistry(): void;
}

function registerTool(services: Services): void {
  services.pi.registerTool({
    name: RECALL_TOOL_NAME,
    label: "Recall",
    // Every request carries this definition, so it must stay under 200 tokens.
    description:
      "Search or reread this session's full history, including messages and tool output that were compacted, pruned or cut from your context. Pass query to search, or id to read one item's original. With no arguments, lists what left the context.",
    parameters: Type.Object({
      query: Type.Optional(Type.String({ description: "Keywords, a name, a path or an error line" })),
      id: Type.Optional(Type.String({ description: "9-digit id from a hit, summary or marker" })),
      lines: Type.Optional(Type.String({ description: "With id: a range, e.g. 40-80" })),
      pattern: Type.Optional(Type.String({ description: "With id: only lines matching this regex" })),
      offset: Type.Optional(Type.Number({ description: "First hit to show" })),
    }),
    prepareArguments: normalizeRequest,
    execute: async (_callId, request, signal, _onUpdate, ctx) =>
      (await loadInSteps(loadToolModule)).executeRecall(services, ctx, request, signal),
    ...TOOL_RENDERERS,
  });
}

export function registerRecall(services: Services): RecallApi {
  const { pi, hooks, host } = services;
  registerTool(services);
  pi.registerMessageRenderer(RECALLED_MESSAGE_TYPE, renderRecalledMessage);
  for (const type of ["session_start", "session_tree"] as const)
    hooks.on(type, async (_event, ctx) => {
      if (!host.isLegacy && !pi.getActiveTools().includes(RECALL_TOOL_NAME))
        (await loadActivationModule()).reactivateTool(pi, ctx.sessionManager.getBranch());
    });
  return {
    browseHistory: async (...args) => (await loadInSteps(loadBrowserModule)).browseHistory(services, ...args),
    refreshToolRegistry: () => registerTool(services),
  };
}
