import { join } from "node:path";
import { expect, test } from "vitest";
import { findExecutable } from "../../src/utils/paths.ts";
import { createTestDirectory } from "../harness/suites.ts";

test("findExecutable accepts only an executable file in an absolute directory", () => {
  const root = createTestDirectory({ "plain/tokf": "text", "directory/tokf/x": "", "bin/tokf": "#!/bin/sh\n" });
  const directories = ["plain", "plain/tokf", "directory", "missing", "bin"].map((name) => join(root, name));
  expect(findExecutable("tokf", directories.join(":"))).toBe(join(root, "bin/tokf"));
  expect(findExecutable("tokf", join("../".repeat(20), root, "bin"))).toBeUndefined();
});
