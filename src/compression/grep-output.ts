import { forEachYielding } from "../utils/yielding.ts";
import { splitLines } from "./split-lines.ts";

/** A path that ends in a digit is rejected: it can be a prefix of a path such as `logs/T10:15:00.log`. */
const MATCH_PATH_PATTERN = /^(?=[^\s:]*[./])([^\s:]*[^\s:\d]):(?=\d+:)/;

/**
 * Prints each path of a search result once, above its matches, like `rg --heading`.
 * Returns undefined if any line is not a match, because that line would be indistinguishable from a heading.
 */
export async function groupMatchesByFile(output: string): Promise<string | undefined> {
  const lines = await splitLines(output.replace(/\n$/, ""));
  const groupedLines: string[] = [];
  let currentPath: string | undefined;
  await forEachYielding(lines, (line) => {
    const path = MATCH_PATH_PATTERN.exec(line)?.[1];
    if (path !== undefined) groupedLines.push(...(path === currentPath ? [] : [path]), line.slice(path.length + 1));
    currentPath = path;
    return path === undefined ? lines.length : 0;
  });
  return currentPath === undefined ? undefined : groupedLines.join("\n");
}
