import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { formatCount } from "../../src/utils/format.ts";
import { ALERTS_DISABLED } from "../harness/commands.ts";
import { createSampleSession } from "../harness/sample-session.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";
import { startTerminal } from "../harness/terminal.ts";

describeEachHost("/context in a terminal", ["tmux"], (host) => {
  const session = createSampleSession(50_000);
  async function openInspector(options = {}) {
    const pi = await stopAfterTest(
      startTerminal(host, { session: session.entries, extensionSettings: ALERTS_DISABLED, ...options }),
    );
    pi.submit("/context");
    await pi.waitForText("[Stats]");
    return pi;
  }

  test("every tab fits 80×24", async () => {
    const pi = await openInspector({
      settings: { theme: host.name === "current" ? "dark" : "light", compaction: { reserveTokens: 30_000 } },
    });
    const expected = {
      Stats: new RegExp(
        `${formatCount(session.tokens)} / 200,000[^]*${formatCount(170_000 - session.tokens)} safe[^]*buffer +30,000[^]*context-prune frees`,
      ),
      System: / 1 You are/,
      Tools: /path \(string, required\)[\s\S]*offset \(number, optional\)/,
      Messages: /1\. user[\s\S]*scripted\/scripted · stop: toolUse[\s\S]*tool call: read/,
      Full: /## System prompt/,
      Top: /> +[\d,]+ +[\d.]+% +\S+ .* ×\d+/,
      Timeline: /\d+–\d+ requests.* until[\s\S]*100k ┤=[\s\S]*Large jumps/,
      Sent: /No request has been sent/,
      Saved: /Compression[\s\S]*Pruning[\s\S]*Compaction/,
      History: /items, newest first/,
    };
    for (const [name, content] of Object.entries(expected)) {
      await pi.waitForText(`[${name}]`);
      const screen = await pi.waitForText(content);
      expect(screen).toMatch(/^┌.{78}┐\n(│.{78}│\n){22}└.{78}┘\n$/);
      pi.press("Tab");
    }
    await pi.waitForText("[Stats]");
    pi.press("Escape");
    await pi.waitForTextRemoved("[Stats]");
  });

  test("opening it changes nothing, even in a session that is over the compaction limit", async () => {
    const pi = await openInspector({ contextWindow: 60_000 });
    expect(pi.captureScreen()).toContain("Compaction threshold reached");
    const sessionText = readFileSync(pi.sessionFile, "utf8");
    pi.press("q");
    await pi.waitForTextRemoved("[Stats]");
    pi.submit("/context");
    await pi.waitForText("[Stats]");
    expect([readFileSync(pi.sessionFile, "utf8") === sessionText, pi.model.requestCount]).toEqual([true, 0]);
  });

  test("search counts its matches, y copies, and ? lists the keys", async () => {
    const pi = await openInspector();
    const total = JSON.stringify(session.entries).split("Please add that").length - 1;
    pi.press("4", "/", "please ADD that", "Enter", "n", "n");
    await pi.waitForText(` 3/${total} `);
    pi.press("2", "y");
    await pi.waitForText("Copied");
    expect(pi.tmux("show-buffer")).toMatch(/^You are[\s\S]*project/);
    pi.press("?");
    await pi.waitForText("open a copy in your editor");
  });

  test("e opens a private, colorless copy in an editor with arguments, and pi resumes", async () => {
    const editor =
      '#!/bin/sh\n{ echo "$1 $(stat -c %a "$2")"; echo "$2"; cat "$2"; } > "$HOME/editor.log"\necho edited >> "$2"\n';
    const pi = await openInspector({ files: { "bin/my editor": editor }, env: { VISUAL: "'my editor' --wait" } });
    pi.press("e");
    await pi.waitForText("edits were discarded");
    const [argumentsLine, file, ...text] = readFileSync(join(pi.root, "editor.log"), "utf8").split("\n");
    expect([argumentsLine, existsSync(dirname(file))]).toEqual(["--wait 600", false]);
    expect(text.join("\n")).toContain("▲ System prompt");
    pi.press("Tab");
    await pi.waitForText("[System]");
  });

  test("in Top, / filters, Enter opens a group, and d, r and p prune, restore and pin", async () => {
    const pi = await openInspector();
    pi.press("6", "/", "read src/", "Enter");
    const [, name, count] = /> .*% +(\S+ \S+) ×(\d+)/.exec(await pi.waitForText("Esc clear"));
    pi.press("/", name, "Enter", "Enter", "Enter");
    await pi.waitForText("export function");
    for (const [keys, expected] of [
      [["q", "q", "d"], new RegExp(`> .*\\[pruned\\] ${name} ×${count}[^]*Pruned ${count} items`)],
      [["r"], `Restored ${count} items`],
      [["p"], /> .*\[pinned\] read src/],
      [["d"], /Nothing pruned.*pinned/],
    ]) {
      pi.press(...keys);
      expect(await pi.waitForText(expected)).toContain("[Top]");
    }
  });

  test("Sent explains a cache miss, and Saved shows an original beside what was sent", async () => {
    const promptExtension = `export default (pi) => { let n = 0; pi.on("before_agent_start", (e) => ({ systemPrompt: e.systemPrompt + "\\nRun " + ++n })); }`;
    const mockCargo = `#!/bin/sh\nfor n in $(seq 80); do echo "test case_$n ... ok"; done\necho "test result: ok. 80 passed; 0 failed"`;
    const pi = await stopAfterTest(
      startTerminal(host, {
        extensionSettings: ALERTS_DISABLED,
        files: { "stamp.ts": promptExtension, "bin/cargo": mockCargo },
        args: ["-e", "../stamp.ts"],
      }),
    );
    pi.model.replies.push(
      { tools: [{ name: "bash", args: { command: "cargo test" } }] },
      { text: "first answer" },
      { text: "second answer" },
    );
    for (const answer of ["first answer", "second answer"]) {
      pi.submit("go");
      await pi.waitForText(answer);
    }
    pi.submit("/context");
    await pi.waitForText(/extensions' additions +~\d/);
    pi.press("8");
    expect(await pi.waitForText("[Sent]")).toMatch(
      /bytes, as sent[\s\S]*first differs[\s\S]*before: .*Run 1[\s\S]*now: .*Run 2/,
    );
    pi.press("9");
    await pi.waitForText(/~[\d,]+ +Compression of 1 result[\s\S]*> +~[\d,]+ +bash cargo test/);
    pi.press("Enter");
    expect(await pi.waitForText("Original")).toMatch(/Sent[\s\S]*test case_1 \.\.\. ok[\s\S]*context_recall/);
  });

  // pi 0.73 does not report mouse events.
  if (host.name === "current")
    test("the mouse wheel scrolls", async () => {
      const pi = await openInspector();
      pi.press("4");
      await pi.waitForText("1. user");
      pi.press("-l", "\x1b[<65;40;12M");
      expect(await pi.waitForTextRemoved("1. user")).toContain("[Messages]");
    });
});
