import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer, OutputLine } from "../line-buffer.ts";
import type { Recognizer } from "../recognizer.ts";

const FILE_ROW_PATTERN = /^( +\S+\.\w+) *(\|(?: +[\d.]+ \|){4}.*)$/;

/** Merges adjacent rows with equal metrics. */
async function mergeEqualRows(buffer: LineBuffer): Promise<void> {
  let run: { line: OutputLine; names: string; metrics: string } | undefined;
  await forEachYielding(buffer.lines, (line) => {
    const [, name, metrics] = FILE_ROW_PATTERN.exec(line.text) ?? [];
    if (!name || !metrics) run = undefined;
    else if (run?.metrics !== metrics || run.names.length > 500) run = { line, names: name, metrics };
    else {
      run.names += `, ${name.trim()}`;
      run.line.text = `${run.names} ${metrics}`;
      buffer.markRemoved(line, "repeated");
    }
  });
}

/** The tables of Istanbul, c8 and coverage.py. Every file name is kept. */
export const coverage: Recognizer = {
  signature: /File +\| % Stmts \||Name +Stmts +Miss /,
  preprocess: mergeEqualRows,
  remove: { boilerplate: [/^-+(?:\|-+){5}$/] },
  trim: [
    [/^( *[^|]*[^| ]) *\| +([\d.]+) \| +([\d.]+) \| +([\d.]+) \| +([\d.]+) \| ?(\S*) *$/, "$1|$2|$3|$4|$5|$6"],
    [/^(\S+) +(\d+) +(\d+) +(\d+%)/, "$1 $2 $3 $4"],
  ],
};
