import type { Theme } from "@mariozechner/pi-coding-agent";
import { formatTokens } from "../utils/format.ts";

export interface UsageChart {
  /** The prompt tokens of each request. */
  values: readonly number[];
  /** One character below the chart, by request index. Where marks share a column, the first one is shown. */
  marks: ReadonlyMap<number, string>;
  /** Horizontal lines. Where rules share a row, the last one is shown. */
  rules: readonly { tokens: number; symbol: "-" | "=" }[];
  /** The top of the axis. It is raised to the largest value. */
  maxTokens: number;
}

const AXIS_WIDTH = 7;
const MAX_BAR_WIDTH = 3;
/** Indexed by the number of filled eighths. */
const BAR_CELLS = " ▁▂▃▄▅▆▇█";
const PLOT_RUN_PATTERN = /[▁-█]+|[-=]+/g;

/** A bar chart of `height` rows, followed by one row of marks. A column shows the largest of its values. */
export function renderUsageChart(
  { values, marks, rules, maxTokens }: UsageChart,
  { width, height }: { width: number; height: number },
  theme: Pick<Theme, "fg">,
): string[] {
  const plotWidth = Math.max(1, width - AXIS_WIDTH);
  const columnCount = Math.min(plotWidth, values.length * MAX_BAR_WIDTH);
  const getColumn = (index: number): number => Math.floor((index * columnCount) / values.length);
  const columnValues = new Array<number>(columnCount).fill(0);
  for (const [index, value] of values.entries()) {
    const column = getColumn(index);
    columnValues.fill(Math.max(columnValues[column] ?? 0, value), column, Math.max(getColumn(index + 1), column + 1));
  }
  const markCells = new Array<string>(columnCount).fill(" ");
  for (const [index, mark] of [...marks].reverse()) markCells[getColumn(index)] = mark;

  const topTokens = Math.max(1, maxTokens, ...columnValues);
  const rows = Array.from({ length: height }, (_, rowIndex) => {
    const level = height - 1 - rowIndex;
    const rule = rules.findLast(({ tokens }) => Math.ceil((tokens * height) / topTokens) - 1 === level);
    const background = rule?.symbol ?? " ";
    const cells = columnValues.map((value) => {
      const eighths = Math.ceil((8 * value * height) / topTokens) - 8 * level;
      return eighths > 0 ? BAR_CELLS[Math.min(8, eighths)] : background;
    });
    const plot = cells
      .join("")
      .padEnd(plotWidth, background)
      .replace(PLOT_RUN_PATTERN, (run) => theme.fg(run.startsWith(background) ? "warning" : "accent", run));
    const label = rule || rowIndex === 0 ? formatTokens(rule?.tokens ?? topTokens) : "";
    return theme.fg("muted", `${label.padStart(AXIS_WIDTH - 2)} ${rule ? "┤" : "│"}`) + plot;
  });
  return [...rows, " ".repeat(AXIS_WIDTH) + markCells.join("")];
}
