import { join } from "node:path";
import { expect, test } from "vitest";
import { rewriteWithTokf } from "../../../src/compression/tokf/rewrite.ts";
import { createTestDirectory } from "../../harness/suites.ts";
import { isolateEnvironment } from "./support.ts";

isolateEnvironment();

function rewriteWithScript(script: string, timeoutMs = 30_000) {
  const cwd = createTestDirectory({ tokf: `#!/bin/sh\n${script}\n` });
  return rewriteWithTokf(join(cwd, "tokf"), { command: "cargo test", cwd, shellSettings: {} }, timeoutMs);
}

test("passes the command after --", async () => {
  expect(await rewriteWithScript('[ "$1 $2" = "rewrite --" ] && echo "tokf run $3"')).toEqual({
    command: "tokf run --no-mask-exit-code cargo test",
  });
});

test.each([
  ["exits 3", "echo 'tokf run cargo test'; exit 3", /failed with 3/, undefined],
  ["prints nothing", "true", /incomplete/, undefined],
  ["prints a partial line", "printf 'tokf run cargo'", /incomplete/, undefined],
  ["hangs", "trap '' TERM; echo 'tokf run cargo test'; exec sleep 30", /timed out after 100 ms/, 100],
])("rejects the rewrite if tokf %s", async (_failure, script, reason, timeoutMs) => {
  expect(await rewriteWithScript(script, timeoutMs)).toEqual({ rejectionReason: expect.stringMatching(reason) });
});
