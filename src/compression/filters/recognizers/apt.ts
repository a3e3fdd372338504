import { forEachYielding } from "../../../utils/yielding.ts";
import type { LineBuffer } from "../line-buffer.ts";
import { getSectionLines, type Recognizer } from "../recognizer.ts";

/** Requested packages keep their "Setting up" line, which contains the version. */
async function removeDependencySetupLines(buffer: LineBuffer): Promise<void> {
  const list = await getSectionLines(buffer.lines, { from: /^The following additional packages/, until: /^\S/ });
  const dependencies = new Set(list.flatMap(({ text }) => text.trim().split(" ")));
  await forEachYielding(buffer.lines, (line, index) => {
    const name = /^Setting up ([^\s:]+)\S* \(\S+\) \.\.\.$/.exec(line.text)?.[1];
    // Above a message, the line identifies the package that printed it.
    const hasNoMessage = /^(?:Setting up |Processing triggers |update-alternatives: using |$)/.test(
      buffer.getText(index + 1),
    );
    if (name && hasNoMessage && dependencies.has(name)) buffer.markRemoved(line, "progress");
  });
}

export const apt: Recognizer = {
  signature: /Reading package lists\.\.\.|Preparing to unpack \S+ \.\.\.$|Setting up \S+ \(\S+\) \.\.\.$/,
  preprocess: removeDependencySetupLines,
  remove: {
    progress: [
      /^(?:Reading package lists|Building dependency tree|Reading state information)\.\.\.(?: Done)?$/,
      /^(?:(?:Get|Hit):\d+ \S+:|\(Reading database \.\.\. |Selecting previously unselected package )/,
      /^(?:Preparing to unpack|Unpacking|Processing triggers for) \S.* \.\.\.$/,
      /^update-alternatives: using \S+ to provide /,
    ],
    boilerplate: [
      /^(?:debconf: delaying package configuration|Need to get \d|Fetched \d)/,
      // The list of NEW packages repeats the additional ones.
      /^(?:The following additional packages will be installed|(?:Suggested|Recommended) packages):$/,
      {
        line: /^ {2}[a-z\d|][a-z\d+.:| -]*$/,
        within: { from: /^(?:The following additional packages|(?:Suggested|Recommended) packages:)/, until: /^\S/ },
      },
    ],
  },
};
