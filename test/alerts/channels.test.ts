import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createPopupJob, parseCommandArgv } from "../../src/alerts/channels.ts";
import { createCostAlert, createStuckAlert, createTestAlert } from "../../src/alerts/messages.ts";
import { createTestDirectory } from "../harness/suites.ts";
import { createUsage } from "./support.ts";

describe("parseCommandArgv", () => {
  test.each([
    ["push", ["push"]],
    [`curl -H "Title: pi's" --data='a b' $(id) ;`, ["curl", "-H", "Title: pi's", "--data=a b", "$(id)", ";"]],
    ["~/bin/push now", [join(homedir(), "bin/push"), "now"]],
    [
      ["my program", "'~' *"],
      ["my program", "'~' *"],
    ],
  ])("%j", (command, expectedArgv) => expect(parseCommandArgv(command, "/")).toEqual(expectedArgv));

  test("a program path can contain spaces", () => {
    const directory = createTestDirectory({ "push it": "" });
    expect(parseCommandArgv("./push it", directory)).toEqual([join(directory, "push it")]);
  });
});

test("stuck and cost popups persist, and no other popup replaces them", () => {
  const usage = createUsage(1000);
  const popups = [
    createStuckAlert({ distinctCallCount: 1, failureCount: 8 }, usage),
    createCostAlert(6, 5, usage),
    createTestAlert(usage),
  ].map((message) => createPopupJob(message, { cwd: "/project", sessionId: "id", sessionName: undefined }));
  expect(popups.map(({ urgent }) => urgent)).toEqual([true, true, false]);
  expect(new Set(popups.map(({ group }) => group)).size).toBe(3);
});
