import { forEachYielding } from "../../../utils/yielding.ts";
import { isBlank, type LineBuffer } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";

const BUILD_STEP_PATTERN = /[A-Z][A-Za-z]+\\? .*\(in target '[^']+' from project '[^']+'\)$/;
const BUILD_STEP_START_PATTERN = new RegExp(`^${BUILD_STEP_PATTERN.source}`);
const STEP_COMMAND_PATTERN = /^ {4}(?:(?:cd|export|write-file|builtin-[\w-]+|\/\S+|Using response file:)(?: |$)|$)/;

/** Removes the commands of each build step, and its heading unless the step printed something. */
async function removeBuildSteps(buffer: LineBuffer): Promise<void> {
  await forEachYielding(buffer.lines, ({ text }, start) => {
    if (!BUILD_STEP_START_PATTERN.test(text)) return 0;
    let end = start + 1;
    // Compiler commands often exceed the length up to which lines are matched.
    while (STEP_COMMAND_PATTERN.test(buffer.getUnmaskedText(end))) end++;
    buffer.markRangeRemoved(isBlank(buffer.getText(end)) ? start : start + 1, end, "progress");
    return end - start - 1;
  });
}

export const xcodebuild: Recognizer = { signature: BUILD_STEP_PATTERN, preprocess: removeBuildSteps };
