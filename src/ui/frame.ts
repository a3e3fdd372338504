import type { Theme } from "@mariozechner/pi-coding-agent";
import { visibleWidth } from "@mariozechner/pi-tui";
import { fitToWidth, styleHeading } from "./style.ts";

export interface FrameContent {
  tabNames: readonly string[];
  activeIndex: number;
  body: readonly string[];
  /** Hints, a notification or the search input, at the bottom left. */
  footer: string;
  position: string;
}

/** The size of the border and its padding. */
export const FRAME_INSETS = { columns: 4, rows: 2 } as const;

/** The tab names and the footer are drawn in the border, so that a 24-row terminal has 22 rows for the body. */
export function renderFrame(
  { tabNames, activeIndex, body, footer, position }: FrameContent,
  width: number,
  height: number,
  theme: Theme,
): string[] {
  const styleBorder = (text: string): string => theme.fg("border", text);
  const innerWidth = Math.max(0, width - FRAME_INSETS.columns);
  const renderEdge = (corners: string, leftText: string, rightText = ""): string => {
    const leftWidth = Math.max(0, innerWidth - visibleWidth(rightText));
    const fillWidth = leftWidth - visibleWidth(leftText);
    return (
      styleBorder(`${corners[0]}─`) +
      (fillWidth < 0 ? fitToWidth(leftText, leftWidth) : leftText + styleBorder("─".repeat(fillWidth))) +
      rightText +
      styleBorder(`─${corners[1]}`)
    );
  };
  const activeTab = styleHeading(theme, `[${tabNames[activeIndex]}]`);
  const tabBar = tabNames
    .map((name, index) => (index === activeIndex ? activeTab : theme.fg("muted", ` ${name} `)))
    .join("");
  const title = visibleWidth(tabBar) <= innerWidth ? tabBar : `${activeTab} ${activeIndex + 1}/${tabNames.length} `;
  const sideBorder = styleBorder("│");
  const rows = Array.from(
    { length: height - FRAME_INSETS.rows },
    (_, row) => `${sideBorder} ${fitToWidth(body[row] ?? "", innerWidth)} ${sideBorder}`,
  );
  const positionText = position && position.length + 2 < innerWidth ? ` ${position} ` : "";
  return [renderEdge("┌┐", title), ...rows, renderEdge("└┘", ` ${footer} `, positionText)];
}
