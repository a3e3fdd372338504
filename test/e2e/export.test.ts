import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createBashExchange } from "../harness/fixtures.ts";
import { startRpc } from "../harness/rpc.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";

describeEachHost("/context-export", [], (host) => {
  test("keeps the lines between an unterminated ESC ] and a later BEL", async () => {
    const output = "\x1b[32mstart\x1b[0m \x1b]0;title\nkept line\nbell\x07 end";
    const session = new SessionBuilder().addUserMessage("Go.").addResponse("", [createBashExchange("./run", output)]);
    const pi = await stopAfterTest(startRpc(host, { session: session.addResponse("Done.").entries }));
    await pi.runCommand("/context-export context.md");
    expect(readFileSync(join(pi.cwd, "context.md"), "utf8")).toContain("start ␛]0;title\nkept line\nbell");
  });
});
