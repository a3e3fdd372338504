import { renderChart } from "./chart.ts";
import type { Report } from "./report.ts";
import type { ReportRow, ReportSection } from "./sections.ts";

const renderRow = ({ time, subject, description, excerpt = [] }: ReportRow): string[] => [
  `  ${time ? `${time} ` : ""}${subject}: ${description}`,
  ...excerpt.map((line) => `      ${line}`),
];

const renderSection = ({ heading, summary, rows }: ReportSection): string[] => [
  "",
  `${heading}: ${summary}`,
  ...rows.flatMap(renderRow),
];

/** The complete report, without styles or wrapping. */
export const renderText = ({ headline, summaryLines, chart, sections }: Report): string =>
  [headline, ...summaryLines, "", ...renderChart(chart), ...sections.flatMap(renderSection)].join("\n");
