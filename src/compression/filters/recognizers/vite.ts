import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer, OutputLine } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";

const ASSET_ROW_PATTERN = /^\S+ +([\d,.]+) kB(?: │ .*)?$/;
const LARGEST_ASSET_COUNT = 5;

/** Keeps the largest files and the entry points of the asset table. */
async function removeSmallAssets(buffer: LineBuffer): Promise<void> {
  const assets: Array<{ line: OutputLine; kilobytes: number }> = [];
  await forEachYielding(buffer.lines, (line) => {
    const size = ASSET_ROW_PATTERN.exec(line.text)?.[1];
    if (size) assets.push({ line, kilobytes: Number(size.replaceAll(",", "")) });
  });
  assets.sort((first, second) => second.kilobytes - first.kilobytes);
  for (const { line, kilobytes } of assets.slice(LARGEST_ASSET_COUNT)) {
    if (kilobytes < 100 && !/\b(?:index|main)\b/.test(line.text)) buffer.markRemoved(line, "small file");
  }
}

export const vite: Recognizer = {
  signature: /vite v[\d.]+ building |✓ \d+ modules transformed\.$/,
  preprocess: removeSmallAssets,
  remove: {
    progress: [/^(?:transforming|rendering chunks|computing gzip size)(?: \(\d+\))?\.\.\.$/],
    boilerplate: [
      /^- (?:Using dynamic import\(\) to code-split|Use build\.\w+Options\.output\.|Adjust chunk size limit)/,
    ],
  },
  trim: [[/^(\S+) +([\d,.]+ kB)/, "$1 $2"]],
};
