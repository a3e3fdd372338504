import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import { getSectionLines, type Recognizer } from "../recognizer.ts";

/** A resource address, after Terragrunt's log prefix if there is one. */
const ADDRESS = String.raw`^(?:[\d:.]+ STDOUT (?:\[\S+\] )?\w+: )?([\w-]+\.\S.*?)`;
const createResourcePattern = (message: string): RegExp => new RegExp(`${ADDRESS}: ${message}`);

const RESOURCE_MESSAGE_PATTERN = createResourcePattern("[A-Z]");
const COMPLETION_PATTERN = createResourcePattern("(?:Read|Creation|Modifications|Destruction) complete after ");

/** A plan uses its own indentation and signs, so the generic diff detection does not cover it. */
async function markPlanAsDiff({ lines }: LineBuffer): Promise<void> {
  const planLines = await getSectionLines(lines, {
    from: /will perform the following actions:$|detected the following changes made outside|Changes to Outputs:$/,
    until: /^(?:Plan: \d|─|Apply complete)/,
  });
  await forEachYielding(planLines, (line) => {
    line.isDiff = !RESOURCE_MESSAGE_PATTERN.test(line.text);
  });
}

/** Terraform, OpenTofu and Terragrunt. The plan and every completed change are kept. */
export const terraform: Recognizer = {
  signature: new RegExp(
    `${ADDRESS}: (?:Refreshing state|Creating|Reading|Modifying|Destroying)\\.\\.\\.(?: \\[|$)|(?:Terraform|OpenTofu) will perform the following actions:$`,
  ),
  preprocess: markPlanAsDiff,
  remove: {
    progress: [
      { line: createResourcePattern(String.raw`Refreshing state\.\.\.(?: \[.*\])?$`), keep: "last" },
      createResourcePattern(String.raw`Read complete after \w+(?: \[.*\])?$`),
      // An operation without a completion line failed or is still running.
      {
        line: createResourcePattern(String.raw`(?:Reading|Creating|Modifying|Destroying)\.\.\.(?: \[.*\])?$`),
        repeatedBy: COMPLETION_PATTERN,
      },
      { line: createResourcePattern(String.raw`Still \w+ing\.\.\. \[.*elapsed\]$`), keep: "last" },
    ],
    boilerplate: [
      /^Note: You didn't use the -out option to save this plan, so |^guarantee to take exactly these actions if you run /,
    ],
  },
};
