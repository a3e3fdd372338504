import type { ExtensionAPI, Theme } from "@mariozechner/pi-coding-agent";
import { type Component, Text } from "@mariozechner/pi-tui";

type EntryRenderer<Data> = (entry: { data?: Data }, options: unknown, theme: Theme) => Component | undefined;

/** Renders each custom entry of `customType` as a line of the transcript. False on pi 0.73, which renders no entries. */
export function registerEntryLine<Data>(
  pi: ExtensionAPI,
  customType: string,
  formatLine: (data: Data | undefined) => string | undefined,
): boolean {
  const api = pi as { registerEntryRenderer?(customType: string, renderer: EntryRenderer<Data>): void };
  api.registerEntryRenderer?.(customType, ({ data }, _options, theme) => {
    const line = formatLine(data);
    return line === undefined ? undefined : new Text(theme.fg("accent", line), 1, 0);
  });
  return api.registerEntryRenderer !== undefined;
}
