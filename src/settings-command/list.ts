import { type ExtensionContext, getSettingsListTheme, type Theme } from "@mariozechner/pi-coding-agent";
import {
  type Component,
  Input,
  type SettingItem,
  SettingsList,
  truncateToWidth,
  wrapTextWithAnsi,
} from "@mariozechner/pi-tui";
import type { Services } from "../accounting/register.ts";
import { SETTING_FIELDS } from "../settings/fields.ts";
import { describeExpectedValue, getSettingField } from "../settings/values.ts";
import { getErrorMessage, sanitizeLine } from "../utils/format.ts";
import { changeSetting, formatSetting, getTargetFile, parseInput, UNSET_KEYWORD } from "./change.ts";

const VISIBLE_ROW_COUNT = 10;

/** A text input that calls `close` with a valid value, or with none if it is cancelled or empty. */
function createValueEditor(services: Services, theme: Theme, key: string, close: (input?: string) => void): Component {
  const field = getSettingField(key);
  const input = new Input();
  let errorMessage = "";
  input.focused = true;
  input.onEscape = () => close();
  input.onSubmit = (value) => {
    const text = value.trim();
    try {
      if (text) parseInput(services, key, text);
      close(text || undefined);
    } catch (error) {
      errorMessage = sanitizeLine(getErrorMessage(error));
    }
  };
  const prompt = `Type ${describeExpectedValue(field)}, or "${UNSET_KEYWORD}".`;
  return {
    render: (width) => [
      `${theme.fg("accent", key)}  ${formatSetting(services, key)}`,
      ...wrapTextWithAnsi(theme.fg("muted", field.description ?? ""), width),
      "",
      ...input.render(width),
      "",
      ...wrapTextWithAnsi(errorMessage ? theme.fg("error", errorMessage) : theme.fg("muted", prompt), width),
      theme.fg("dim", "Enter to save · Esc to cancel"),
    ],
    invalidate: () => input.invalidate(),
    handleInput(data) {
      errorMessage = "";
      input.handleInput(data);
    },
  };
}

/** Enter cycles a boolean or an enum. Any other setting opens an input, because each value takes effect when it is set. */
const createItems = (services: Services, theme: Theme): SettingItem[] =>
  [...SETTING_FIELDS].map(([key, field]) => {
    const values = field.type === "boolean" ? ["true", "false"] : field.enum;
    const sourceNote = getTargetFile(services, key).scope === "project" ? " Set in this project's file." : "";
    return {
      id: key,
      label: key,
      description: `${field.description}${sourceNote}`,
      currentValue: formatSetting(services, key),
      ...(values ? { values } : { submenu: (_value, close) => createValueEditor(services, theme, key, close) }),
    };
  });

export function showSettingsList(services: Services, ctx: ExtensionContext): Promise<void> {
  return ctx.ui.custom<void>((tui, theme, _keybindings, done) => {
    let pendingSave = Promise.resolve();
    const enqueueSave = (key: string, input: string): void => {
      const save = pendingSave
        .then(() => changeSetting(services, ctx, key, input))
        .catch((error: unknown) => services.notifier.notify(ctx, sanitizeLine(getErrorMessage(error)), "error"))
        .then(() => {
          // While a later change is queued, the list is ahead of the effective settings.
          if (pendingSave !== save) return;
          for (const settingKey of SETTING_FIELDS.keys())
            list.updateValue(settingKey, formatSetting(services, settingKey));
          tui.requestRender();
        });
      pendingSave = save;
    };
    const closeList = (): void => void pendingSave.then(done);
    const items = createItems(services, theme);
    const list = new SettingsList(items, VISIBLE_ROW_COUNT, getSettingsListTheme(), enqueueSave, closeList);
    return {
      // A line wider than `width` crashes pi.
      render: (width) =>
        [theme.bold("context-keeper settings"), "", ...list.render(width)].map((line) => truncateToWidth(line, width)),
      invalidate: () => list.invalidate(),
      handleInput(data) {
        list.handleInput(data);
        tui.requestRender();
      },
    };
  });
}
