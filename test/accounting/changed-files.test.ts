import { expect, test } from "vitest";
import { findChangedFiles } from "../../src/accounting/changed-files.ts";
import { SessionHistory } from "../../src/session/history.ts";
import { createBashExchange, createReadExchange, createWriteExchange } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { createTestDirectory } from "../harness/suites.ts";

test("successful writes and project files that a command wrote are listed once each", async () => {
  const cwd = createTestDirectory({ "generated.txt": "" });
  const { entries } = new SessionBuilder().addResponse("", [
    createReadExchange("deleted.ts"),
    createWriteExchange("./a.ts"),
    { ...createWriteExchange("denied.ts"), isError: true },
    createBashExchange(`sed -i s/x/y.ts/ ${cwd}/a.ts && rm deleted.ts`),
    createBashExchange("make > generated.txt 2> /tmp/make.log"),
    createBashExchange("prettier --write ."),
  ]);
  const history = new SessionHistory(cwd);
  for (const entry of entries) history.applyEntry(entry as never);
  const results = history.items.filter(({ kind }) => kind === "toolResult");
  expect(await findChangedFiles(history, results)).toEqual({
    files: [
      { path: `${cwd}/a.ts`, toolNames: ["write", "bash"] },
      { path: `${cwd}/deleted.ts`, toolNames: ["bash"] },
      { path: `${cwd}/generated.txt`, toolNames: ["bash"] },
    ],
    bulkCommandCount: 1,
  });
});
