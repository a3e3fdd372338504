import { expect, test } from "vitest";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";
import { startRpc } from "../harness/rpc.ts";
import { describeEachHost, stopAfterTest } from "../harness/suites.ts";

const OVERRIDE_VERSION_EXTENSION = `export default () => {
  Object.defineProperty(process.versions, "node", { value: "22.20.0" });
};`;

describeEachHost("an unsupported Node version", [], (host) => {
  test("gives one warning, registers nothing, and leaves pi working", async () => {
    const pi = await stopAfterTest(
      startRpc(host, {
        files: { "override-version.ts": OVERRIDE_VERSION_EXTENSION },
        extensions: ["override-version.ts", REPOSITORY_ROOT],
      }),
    );
    const { tools } = await pi.prompt("hello");
    expect(pi.getNotifications()).toEqual([
      "context-keeper is inactive: it requires Node.js 26 or later, but pi is running on 22.20.0.",
    ]);
    expect(tools.map((tool) => tool.function.name)).not.toContain("context_recall");
  });
});
