import { sumBy } from "./allocation.ts";
import { measureText, type TokenEstimate } from "./estimate.ts";
import type { TokenAttribution } from "./token-attribution.ts";

export interface ToolDefinition {
  name: string;
  description?: string;
  parameters?: unknown;
}

/** The start of every request. */
export interface RequestPrefix {
  prompt: string;
  tools: ToolDefinition[];
}

/** The prefix of the next request, compared with that of the latest response with usage. */
export interface PrefixUsage {
  tokens: number;
  /** The part of `tokens` that the usage of that response does not include. Negative if tools were switched off. */
  deltaTokens: number;
}

export interface PrefixEstimate {
  /** The estimate of the current system prompt and tools. */
  tokens: number;
  /** The estimated effect of the tool switches since the latest response with usage. */
  switchedTokens: number;
  /** Whether another process received that response, so that the prompt and the tools can have been different. */
  isResumed: boolean;
}

export const measureToolDefinition = ({ name, description, parameters }: ToolDefinition): TokenEstimate =>
  measureText(JSON.stringify({ name, description, parameters }), { toolDefinition: 1 });

export const measurePrefix = ({ prompt, tools }: RequestPrefix): TokenEstimate[] => [
  measureText(prompt),
  ...tools.map(measureToolDefinition),
];

export const estimateSwitchedTokens = (
  attribution: TokenAttribution,
  switches: ReadonlyMap<string, boolean>,
  registeredTools: readonly ToolDefinition[],
): number =>
  sumBy(
    registeredTools.filter(({ name }) => switches.has(name)),
    (tool) => (switches.get(tool.name) ? 1 : -1) * attribution.estimate(measureToolDefinition(tool)),
  );

/** Providers render tool definitions in their own formats, so an estimate can exceed the count of the same prefix. */
const ESTIMATE_TOLERANCE = { factor: 1.3, slackTokens: 1500 };
/** A measured prefix that differs from the estimate by a larger factor describes something else. */
const MAX_MEASURED_FACTOR = 2;

/** The factors by which the estimates of prefix items are scaled before any other item is adjusted. */
export const PREFIX_SCALE = { min: 0.75, max: 1.6 } as const;

/** Prefers the measured size of the prefix, unless the current prefix is clearly another one. */
export function resolvePrefixUsage(
  { prefix, addedTokens, lastMeasuredResponse }: TokenAttribution,
  { tokens: estimatedTokens, switchedTokens, isResumed }: PrefixEstimate,
): PrefixUsage {
  if (!prefix) return { tokens: estimatedTokens, deltaTokens: 0 };
  // The breakdown scales all prefix items to the measured size, so a switched tool is scaled in the same way.
  const scale = (prefix.tokens + addedTokens) / Math.max(1, estimatedTokens - switchedTokens);
  const deltaTokens = Math.round(switchedTokens * Math.min(PREFIX_SCALE.max, Math.max(PREFIX_SCALE.min, scale)));
  const measuredTokens = prefix.tokens + deltaTokens;
  const { factor, slackTokens } = ESTIMATE_TOLERANCE;
  const maxUnchangedTokens = (measuredTokens + addedTokens) * factor + slackTokens + prefix.marginTokens;
  if (estimatedTokens > maxUnchangedTokens && (isResumed || !lastMeasuredResponse))
    return { tokens: estimatedTokens, deltaTokens: estimatedTokens - prefix.tokens - addedTokens };
  const isSimilar =
    measuredTokens < estimatedTokens * MAX_MEASURED_FACTOR && measuredTokens > estimatedTokens / MAX_MEASURED_FACTOR;
  return { tokens: isSimilar ? measuredTokens : estimatedTokens, deltaTokens };
}
