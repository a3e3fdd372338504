import { createBlock, EMPTY_BLOCK } from "./document.ts";
import { Pager } from "./pager.ts";
import type { OverlayContext } from "./tab.ts";
import type { KeyHandler, Screen } from "./view.ts";

export interface Confirmation {
  question: string;
  effects: readonly string[];
  details?: readonly string[];
}

/** Enter closes the screen and calls `onConfirm`. */
export function createConfirmationScreen(
  context: Pick<OverlayContext<unknown>, "theme" | "popScreen">,
  { question, effects, details = [] }: Confirmation,
  onConfirm: KeyHandler,
): Screen {
  const blocks = [
    createBlock(question, "heading"),
    EMPTY_BLOCK,
    ...effects.map((effect) => createBlock(`- ${effect}`)),
    EMPTY_BLOCK,
    ...details.map((detail) => createBlock(detail, "muted")),
  ];
  const confirmAction = (): unknown => {
    context.popScreen();
    return onConfirm();
  };
  return {
    view: new Pager(blocks, context.theme),
    hints: "Enter confirm · Esc cancel",
    actions: { open: confirmAction },
  };
}
