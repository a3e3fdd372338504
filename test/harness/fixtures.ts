import { sumBy } from "../../src/accounting/allocation.ts";
import { BranchState } from "../../src/accounting/branch-state.ts";
import { buildBreakdown } from "../../src/accounting/breakdown.ts";
import { measurePrefix, resolvePrefixUsage } from "../../src/accounting/request-prefix.ts";

export const CWD = "/home/dev/shop";
export const REQUEST_PREFIX = {
  prompt: "You are a careful assistant. ".repeat(240),
  tools: [{ name: "read", description: "Reads a file." }],
};

export function createBranchState({ entries }) {
  const branch = new BranchState(CWD);
  for (const entry of entries) branch.applyEntry(entry);
  return branch;
}

export const createRegistry = (overrides = {}) => ({
  tools: [],
  extensions: [],
  skills: [],
  mcpServers: [],
  promptFiles: [],
  ...overrides,
});

/** The breakdown of a resumed session. `options` replace those of `buildBreakdown`. */
export function getBreakdownItems(branch, { prefix = REQUEST_PREFIX, registry = {}, ...options } = {}) {
  const { attribution } = branch;
  const tokens = sumBy(measurePrefix(prefix), (size) => attribution.estimate(size));
  const prefixUsage = resolvePrefixUsage(attribution, { tokens, switchedTokens: 0, isResumed: true });
  return buildBreakdown(branch, {
    cwd: CWD,
    prefix,
    prefixUsage,
    registry: createRegistry(registry),
    request: undefined,
    ...options,
  }).items;
}

export const generateSource = (lineCount, name = "total") =>
  Array.from({ length: lineCount }, (_, line) => `const ${name}${line} = sum(order.lines, ${line});`).join("\n");

export const createReadExchange = (path, result = generateSource(100)) => ({ name: "read", args: { path }, result });
export const createBashExchange = (command, result = generateSource(100), isError = false) => ({
  name: "bash",
  args: { command },
  result,
  isError,
});
export const createWriteExchange = (path, content = generateSource(100)) => ({
  name: "write",
  args: { path, content },
  result: "ok",
});
export const NO_USAGE = {
  usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cost: { total: 0 } },
};

/** Only the header is valid, because the estimator reads nothing else. */
export function createPngBlock(width, height) {
  const header = Buffer.from("89504e470d0a1a0a0000000d49484452000000000000000008060000", "hex");
  header.writeUInt32BE(width, 16);
  header.writeUInt32BE(height, 20);
  return { type: "image", mimeType: "image/png", data: Buffer.concat([header, Buffer.alloc(3000)]).toString("base64") };
}
