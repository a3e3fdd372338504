import { describe, expect, test, vi } from "vitest";
import { planWrapping } from "../../../src/compression/tokf/policy.ts";
import { createTestDirectory } from "../../harness/suites.ts";
import { isolateEnvironment } from "./support.ts";

isolateEnvironment();

/** The programs that tokf may wrap, or the rejection reason. */
function getPlan(command: string, { files = {}, ...request } = {}) {
  const plan = planWrapping({ command, cwd: createTestDirectory(files), shellSettings: {}, ...request });
  return plan.rejectionReason ?? [...plan.offsets].map((offset) => command.slice(offset).split(" ")[0]);
}

test.each([
  ["cargo test", { hasTimeout: true }, /timeout/],
  ["export PATH=/opt/bin; cargo test", {}, /sets PATH/],
  ["cargo() { echo mock; }; cargo test", {}, /defines a function/],
  ["source env.sh && cargo test", {}, /calls source/],
  ["tokf raw 1; cargo test", {}, /calls tokf/],
  ["cargo test '", {}, /cannot be parsed/],
  ['cd "$APP" && cargo test', {}, /not known in advance/],
  ["git diff", {}, /verbatim/],
  ["cargo test", { shellSettings: { shellPath: "/opt/container/bash" } }, /shellPath/],
  ["cargo test", { shellSettings: { commandPrefix: "alias cargo=cross" } }, /shellCommandPrefix calls alias/],
  ["cargo test", { shellSettings: { commandPrefix: "cd /srv" } }, /shellCommandPrefix calls cd/],
  ["cargo test", { shellSettings: { commandPrefix: "PATH=/opt/bin" } }, /shellCommandPrefix sets PATH/],
])("%s with %j is rejected", (command, request, reason) => {
  expect(getPlan(command, request)).toMatch(reason);
});

test("a system shell and a prefix that only sets options are accepted", () => {
  const shellSettings = { shellPath: "/bin/bash", commandPrefix: "set -o pipefail\nexport CI=1" };
  expect(getPlan("cargo test", { shellSettings })).toEqual(["cargo"]);
});

test("a function from the environment is not wrapped", () => {
  vi.stubEnv("BASH_FUNC_cargo%%", "() { cross; }");
  expect(getPlan("cargo test; go test")).toEqual(["go"]);
  vi.stubEnv("BASH_ENV", "/etc/aliases");
  expect(getPlan("go test")).toMatch(/BASH_ENV/);
});

test("when the built-in engine is preferred, only unknown commands and user filters are wrapped", () => {
  const request = { prefersBuiltinEngine: true };
  expect(getPlan("docker ps && ./deploy", request)).toEqual(["docker", "./deploy"]);
  for (const command of ["go build ./...", "npm test | tail; git status"])
    expect(getPlan(command, request)).toMatch(/built-in engine/);
  vi.stubEnv("TOKF_HOME", createTestDirectory({ "filters/own.toml": 'command = ["go build", "git log"]' }));
  expect(getPlan("go build ./... && npm test; git log; docker ps", request)).toEqual(["go", "git"]);
});

describe("project filters", () => {
  test.each([
    ["cargo test", ".tokf/filters/a.toml"],
    ["cd app && cargo test", "app/.tokf/filters/a.toml"],
  ])("apply to %s only in a trusted project", (command, file) => {
    const request = { files: { [file]: 'command = "cargo test"' }, prefersBuiltinEngine: true };
    expect(getPlan(command, request)).toMatch(/not in a trusted project/);
    expect(getPlan(command, { ...request, isProjectTrusted: true })).toEqual(["cargo"]);
  });

  test("outside the trusted project are rejected", () => {
    const command = `cd ${createTestDirectory({ ".tokf/filters/a.toml": "" })} && cargo test`;
    expect(getPlan(command, { isProjectTrusted: true })).toMatch(/not in a trusted project/);
  });
});
