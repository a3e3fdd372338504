import { expect, test } from "vitest";
import { formatHeadline, getHeadlineMetrics, summarizeRuns } from "../../src/accounting/run-summary.ts";
import { createBranchState } from "../harness/fixtures.ts";
import { SessionBuilder } from "../harness/session-builder.ts";
import { createTwoRunSession } from "../report/support.ts";

test("the headline has only counts and dollars, for the runs that were active since a given time", async () => {
  const session = createTwoRunSession();
  const branch = createBranchState(session);
  const getHeadlineSince = async (entryIndex) => {
    const sinceMs = Date.parse(session.entries[entryIndex].timestamp);
    return formatHeadline(getHeadlineMetrics(await summarizeRuns(branch, { sinceMs })));
  };
  expect(await getHeadlineSince(10)).toMatch(
    /^45 requests, \$0\.\d\d, 1 compaction, 1 file changed, 1 unresolved failure$/,
  );
  expect(await getHeadlineSince(1)).toMatch(/^47 requests, .* 2 files changed/);
});

test("a refused recall is not an unresolved failure", async () => {
  const exchanges = ["context_recall", "deploy"].map((name) => ({
    name,
    args: {},
    result: "No such id",
    isError: true,
  }));
  const branch = createBranchState(new SessionBuilder().addUserMessage("Deploy.").addResponse("", exchanges));
  const { unresolvedFailures } = await summarizeRuns(branch, { sinceMs: 0 });
  expect(unresolvedFailures.map(({ call }) => call.name)).toEqual(["deploy"]);
});
