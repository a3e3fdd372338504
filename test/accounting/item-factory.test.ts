import { expect, test } from "vitest";
import { createBranchState, createReadExchange, getBreakdownItems } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";

test.each([
  [".agents/skills/pdf/reference.md", "skill pdf", "skills", "skill"],
  ["/home/dev/.pi/agent/git/skills/review/notes.md", "skill review", "skills", "skill"],
  ["vendor/skills/deploy/SKILL.md", "skill deploy", "skills", "skill"],
  ["/opt/loaded/lint/rules.md", "skill lint", "skills", "skill"],
  ["/opt/loaded/fmt-v2/SKILL.md", "skill format", "skills", "skill"],
  ["src/skills/list.ts", "read src/skills/list.ts", "tools", "pi"],
])("a read of %s is labelled %s", (path, label, category, sourceKind) => {
  const branch = createBranchState(new SessionBuilder().addResponse("", [createReadExchange(path)]));
  const skills = [
    { name: "lint", path: "/opt/loaded/lint/SKILL.md" },
    { name: "format", path: "/opt/loaded/fmt-v2/SKILL.md" },
  ];
  const item = getBreakdownItems(branch, { registry: { skills } }).find(({ kind }) => kind === "toolResult");
  expect(item).toMatchObject({ label, category, toolName: "read", source: { kind: sourceKind } });
});
