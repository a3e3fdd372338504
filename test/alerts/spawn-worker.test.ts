import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveScriptRuntime } from "../../src/alerts/spawn-worker.ts";
import { createTestDirectory } from "../harness/suites.ts";

test("a standalone pi runs the worker on Node from PATH, or else on its own Bun", () => {
  const PATH = createTestDirectory({ node: "#!/bin/sh" });
  expect(resolveScriptRuntime("/usr/bin/node", { PATH }).program).toBe("/usr/bin/node");
  expect(resolveScriptRuntime("/opt/pi", { PATH }).program).toBe(join(PATH, "node"));
  expect(resolveScriptRuntime("/opt/pi", { PATH: "" })).toMatchObject({ program: "/opt/pi", env: { BUN_BE_BUN: "1" } });
});
