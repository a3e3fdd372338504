import { expect, test } from "vitest";
import { executeRecall } from "../../src/recall/tool.ts";
import { RecallSession } from "./support.ts";

test("an id of another branch is resolved, but a search stays on the current branch", async () => {
  const currentBranch = new RecallSession().addUserMessage("Start.");
  const allBranches = new RecallSession().addUserMessage("Start.").addCompressedBash("make", "needle", "000000001");
  const tracker = { syncBranch: () => currentBranch.getBranch(), getUsage: () => ({ tokens: 0, contextWindow: 0 }) };
  const ctx = { cwd: "/project", sessionManager: { getEntries: () => allBranches.entries } };
  const recall = async (request: object) => (await executeRecall({ tracker }, ctx, request)).content[0].text;
  expect(await recall({ id: "000000001" })).toBe("needle");
  expect(await recall({ query: "needle" })).toMatch(/^No match/);
  await expect(recall({ id: "000000002" })).rejects.toThrow("Nothing in this session has the id 000000002.");
});
