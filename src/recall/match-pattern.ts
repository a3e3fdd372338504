import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { getErrorMessage } from "../utils/format.ts";

const TIMEOUT_MS = 5000;

const WORKER_SOURCE = String.raw`
  const { parentPort, workerData: { text, expressions } } = require("node:worker_threads");
  const matches = [];
  for (const [index, line] of text.split(/\r?\n/).entries())
    if (expressions.some((expression) => expression.test(line))) matches.push(index);
  parentPort.postMessage(Uint32Array.from(matches));
`;

/**
 * The indexes of the lines that match `pattern` as a regular expression or contain it as text, ignoring case. The
 * model writes the pattern, so it runs in a worker thread, which can be terminated while it backtracks.
 */
export async function findMatchingLines(text: string, pattern: string, signal?: AbortSignal): Promise<Uint32Array> {
  const literalExpression = new RegExp(RegExp.escape(pattern), "i");
  const expressions = [literalExpression];
  try {
    expressions.push(new RegExp(pattern.replace(/^\(\?i\)/, ""), "i"));
  } catch (error) {
    if (!literalExpression.test(text))
      throw new Error(`${getErrorMessage(error)}. No line contains it as text either.`);
  }
  const worker = new Worker(WORKER_SOURCE, { eval: true, execArgv: [], workerData: { text, expressions } });
  try {
    const signals = [AbortSignal.timeout(TIMEOUT_MS), signal ?? []].flat();
    const [lineIndexes] = await once(worker, "message", { signal: AbortSignal.any(signals) });
    return lineIndexes;
  } catch (error) {
    if (signal?.aborted || (error as Error).name !== "AbortError") throw error;
    throw new Error(
      `pattern ${JSON.stringify(pattern)} timed out after ${TIMEOUT_MS} ms. Remove nested quantifiers, or use query.`,
    );
  } finally {
    void worker.terminate();
  }
}
