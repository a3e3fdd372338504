import { renderChart } from "./chart.ts";
import type { Report } from "./report.ts";
import type { ReportRow, ReportSection } from "./sections.ts";

const escapeText = (text: string): string => text.replace(/[\\`*_<[\]]/g, "\\$&");

/** A code span, whose delimiter is longer than any run of backticks in `text`. */
function formatCodeSpan(text: string): string {
  const maxRunLength = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const delimiter = "`".repeat(maxRunLength + 1);
  return `${delimiter}${maxRunLength > 0 ? ` ${text} ` : text}${delimiter}`;
}

const renderRow = ({ time, subject, description, excerpt = [] }: ReportRow): string[] => [
  `- ${time ? `${time} ` : ""}${formatCodeSpan(subject)}: ${escapeText(description)}`,
  ...excerpt.map((line) => `  - ${formatCodeSpan(line)}`),
];

const renderSection = ({ heading, summary, rows }: ReportSection): string[] => [
  `## ${heading}: ${summary}`,
  ...(rows.length > 0 ? [rows.flatMap(renderRow).join("\n")] : []),
];

/** Text from the session appears only in code spans, so it cannot create links, images or HTML. */
export const renderMarkdown = ({ title, headline, summaryLines, chart, sections }: Report): string =>
  [
    `# ${title}`,
    [headline, ...summaryLines].map((line) => `- ${line}`).join("\n"),
    ["```text", ...renderChart(chart), "```"].join("\n"),
    ...sections.flatMap(renderSection),
  ].join("\n\n");
