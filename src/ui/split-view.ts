import type { Theme } from "@mariozechner/pi-coding-agent";
import type { TextBlock } from "./document.ts";
import { Pager } from "./pager.ts";
import { fitToWidth } from "./style.ts";

const DIVIDER = " │ ";

/** Two documents that scroll together. Search and copy use the left one. */
export class SplitView extends Pager {
  private readonly rightPager: Pager;
  private readonly divider: string;

  constructor(leftBlocks: readonly TextBlock[], rightBlocks: readonly TextBlock[], theme: Theme) {
    super(leftBlocks, theme);
    this.rightPager = new Pager(rightBlocks, theme);
    this.divider = theme.fg("border", DIVIDER);
  }

  override render(width: number, height: number): string[] {
    const columnWidth = Math.max(1, Math.floor((width - DIVIDER.length) / 2));
    const leftRows = super.render(columnWidth, height);
    const rightRows = this.rightPager.render(columnWidth, height);
    return Array.from(
      { length: height },
      (_, row) => fitToWidth(leftRows[row] ?? "", columnWidth) + this.divider + (rightRows[row] ?? ""),
    );
  }

  override scroll(rowCount: number): void {
    super.scroll(rowCount);
    this.rightPager.scroll(rowCount);
  }
}
