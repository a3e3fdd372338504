import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatNotificationSequence, getDesktopUnavailableReason } from "../../src/alerts/terminal.ts";

describe("terminal notifications", () => {
  const popup = { title: "T", body: "B", group: "g" };

  test.each([
    [{ TERM: "xterm-256color" }, "\x1b]9;T. B\x1b\\"],
    [{ TERM: "foot" }, "\x1b]777;notify;T;B\x1b\\"],
    [{ TERM: "xterm-kitty" }, "\x1b]99;i=g:d=0;T\x1b\\\x1b]99;i=g:p=body;B\x1b\\"],
    [{ TMUX: "socket" }, "\x1bPtmux;\x1b\x1b]9;T. B\x1b\x1b\\\x1b\\"],
  ])("%j", (env, sequence) => expect(formatNotificationSequence(popup, env)).toBe(sequence));

  test("no text can terminate the sequence or add a field", async () => {
    const text = fc.string({ unit: fc.constantFrom(..."\x07\x1b\x9c\n\0;\\]a é") });
    const property = fc.property(text, text, (title, body) => {
      const sequence = formatNotificationSequence({ title, body, group: title }, { TERM: "foot" });
      expect(sequence.slice(1, -2)).toMatch(/^\]777;notify;[^\p{Cc};]*;[^\p{Cc};]*$/u);
    });
    await fc.assert(property, { seed: 1 });
  });

  test.each([
    [{ SSH_CONNECTION: "a", DISPLAY: ":0" }, "darwin", "over SSH"],
    [{}, "linux", "no desktop"],
    [{ WAYLAND_DISPLAY: "w" }, "linux", undefined],
    [{ WSL_DISTRO_NAME: "Debian" }, "linux", undefined],
    [{}, "win32", undefined],
  ] as const)("%j on %s: %s", (env, platform, reason) =>
    expect(getDesktopUnavailableReason(env, platform)).toBe(reason),
  );
});
