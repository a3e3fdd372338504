import { filterYielding, forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer, OutputLine } from "../line-buffer.ts";
import { hasErrorIndicator } from "../severity.ts";
import { summarizeTemplates } from "./log-templates.ts";

/** The output of a passing test, and the runner's lines that attribute it to the test. */
export interface CapturedOutput {
  outputLines: OutputLine[];
  labels: OutputLine[];
}

/** Collapses the repetitive output of passing tests like a log. Labels are removed if all their lines are. */
export async function collapseCapturedOutput(buffer: LineBuffer, outputs: CapturedOutput[]): Promise<void> {
  const allLines = outputs.flatMap(({ outputLines }) => outputLines);
  const redundantLines = await summarizeTemplates(
    await filterYielding(allLines, ({ text, isDiff }) => !isDiff && !hasErrorIndicator(text)),
  );
  await forEachYielding(outputs, ({ outputLines, labels }) => {
    const removable = outputLines.filter((line) => redundantLines.has(line));
    if (removable.length > 0 && removable.length === outputLines.length) removable.push(...labels);
    for (const line of removable) {
      line.role = undefined;
      buffer.markRemoved(line, "routine log");
    }
  });
}
