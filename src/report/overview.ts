import type { Theme } from "@mariozechner/pi-coding-agent";
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { sumBy } from "../accounting/allocation.ts";
import { styleHeading } from "../ui/style.ts";
import { renderChart } from "./chart.ts";
import type { Report } from "./report.ts";
import type { ReportRow, ReportSection } from "./sections.ts";

/** Lines that are displayed together or not at all, and the number of section rows in them. */
interface LineGroup {
  lines: string[];
  rowCount: number;
}

interface SectionLayout {
  section: ReportSection;
  hiddenGroups: LineGroup[];
  visibleGroups: LineGroup[];
}

const INDENT = "  ";
const MIN_SUBJECT_WIDTH = 20;
const MIN_CHART_HEIGHT = 3;
const MAX_CHART_HEIGHT = 12;
/** From this height on, the overview has blank lines between its parts, and complete excerpts. */
const MIN_SPACIOUS_HEIGHT = 32;
/** Reserved after a heading for the count of hidden rows. */
const HIDDEN_COUNT_WIDTH = 12;

function layOutRow(row: ReportRow, width: number, isSpacious: boolean, theme: Theme): LineGroup {
  const { time, subject, description, excerpt = [] } = row;
  const prefix = INDENT + (time ? `${time} ` : "");
  const padding = " ".repeat(prefix.length);
  const textWidth = Math.max(1, width - prefix.length);
  const maxSubjectWidth = Math.max(MIN_SUBJECT_WIDTH, textWidth - visibleWidth(`: ${description}`));
  const subjectText = theme.bold(truncateToWidth(subject, maxSubjectWidth, "…"));
  const lines = wrapTextWithAnsi(`${subjectText}: ${description}`, textWidth).map(
    (line, index) => (index === 0 ? theme.fg("muted", prefix) : padding) + line,
  );
  for (const line of isSpacious ? excerpt : excerpt.slice(0, 1))
    lines.push(padding + theme.fg("muted", truncateToWidth(line, textWidth, "…")));
  return { lines, rowCount: 1 };
}

function packSubjects(rows: readonly ReportRow[], width: number): LineGroup[] {
  const groups: LineGroup[] = [];
  for (const { subject } of rows) {
    const lastGroup = groups.at(-1);
    const extendedLine = `${lastGroup?.lines[0]}${INDENT}${subject}`;
    if (lastGroup && visibleWidth(extendedLine) <= width) {
      lastGroup.lines = [extendedLine];
      lastGroup.rowCount++;
    } else groups.push({ lines: [INDENT + subject], rowCount: 1 });
  }
  return groups;
}

/** Reveals one group of each section in turn, while it fits in `lineCount`. Returns the number of unused lines. */
function revealGroups(layouts: readonly SectionLayout[], lineCount: number): number {
  let remainingCount = lineCount;
  for (let previousCount = Number.POSITIVE_INFINITY; remainingCount < previousCount; ) {
    previousCount = remainingCount;
    for (const { hiddenGroups, visibleGroups } of layouts) {
      const [group] = hiddenGroups;
      if (!group || group.lines.length > remainingCount) continue;
      remainingCount -= group.lines.length;
      visibleGroups.push(...hiddenGroups.splice(0, 1));
    }
  }
  return remainingCount;
}

function renderHeading({ section, visibleGroups }: SectionLayout, width: number, theme: Theme): string[] {
  const { heading, summary, rows } = section;
  const lines = wrapTextWithAnsi(
    `${styleHeading(theme, `${heading}:`)} ${summary}`,
    Math.max(1, width - HIDDEN_COUNT_WIDTH),
  );
  const hiddenCount = rows.length - sumBy(visibleGroups, ({ rowCount }) => rowCount);
  return hiddenCount > 0 ? lines.with(-1, `${lines.at(-1)} ${theme.fg("muted", `· ${hiddenCount} hidden`)}`) : lines;
}

/** The report within `height` lines: rows that do not fit are counted in their heading. Headings are never omitted. */
export function renderOverview(
  report: Report,
  { width, height }: { width: number; height: number },
  theme: Theme,
): string[] {
  const isSpacious = height >= MIN_SPACIOUS_HEIGHT;
  const headline = theme.bold(theme.fg(report.needsAttention ? "warning" : "success", report.headline));
  const headerLines = [headline, ...report.summaryLines].flatMap((line) => wrapTextWithAnsi(line, width));
  const layouts = report.sections.map((section) => ({
    section,
    hiddenGroups: section.isInline
      ? packSubjects(section.rows, width)
      : section.rows.slice(0, height).map((row) => layOutRow(row, width, isSpacious, theme)),
    visibleGroups: [] as LineGroup[],
  }));
  const renderLines = (chartHeight: number): string[] =>
    [
      headerLines,
      renderChart(report.chart, { width, height: chartHeight }, theme),
      ...layouts.map((layout) => [
        ...renderHeading(layout, width, theme),
        ...layout.visibleGroups.flatMap(({ lines }) => lines),
      ]),
    ].flatMap((lines, index) => (isSpacious && index > 0 ? ["", ...lines] : lines));
  const minChartHeight = Math.max(MIN_CHART_HEIGHT, Math.floor(height / 6));
  const unusedLineCount = revealGroups(layouts, height - renderLines(minChartHeight).length);
  return renderLines(Math.min(MAX_CHART_HEIGHT, minChartHeight + Math.max(0, unusedLineCount)));
}
