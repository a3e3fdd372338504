import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";

const STEPS: readonly [action: string, outcome: string][] = [
  ["/context", "see what fills the window (Tab: next tab, q: close)"],
  ["say anything", "pass 100k: a compaction runs, and an alert says so"],
  ["/context-search tax", "find what was compacted away"],
  ["/context-report", "see what the run did"],
];

/** A pi extension that keeps the demo's instructions above the editor. */
export default function registerDemoGuide(pi: ExtensionAPI): void {
  pi.on("session_start", (_event, { ui }) => {
    const steps = STEPS.map(
      ([action, outcome], index) => `${index + 1}. ${ui.theme.fg("accent", action.padEnd(22))}${outcome}`,
    );
    ui.setWidget("demo", [ui.theme.bold("Demo: a made-up session and a scripted model. Ctrl+D quits. Try:"), ...steps]);
  });
}
