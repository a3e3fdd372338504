import type { OverlayContext, OverlayTab } from "../../ui/tab.ts";
import type { InspectorSnapshot } from "../snapshot.ts";

export type TabContext = OverlayContext<InspectorSnapshot>;
export type TabDefinition = OverlayTab<InspectorSnapshot>;

export const TEXT_TAB_HINTS = "Tab next · / search · y copy · e editor · ? keys · q close";
