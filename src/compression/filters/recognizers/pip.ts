import type { Recognizer } from "../recognizer.ts";

export const pip: Recognizer = {
  signature:
    /Requirement already satisfied: |Installing collected packages: |Successfully installed \S+-\d| +Downloading \S+\.whl/,
  remove: {
    progress: [
      // Above any other line, this one identifies the package that failed.
      { line: /^Collecting \S/, before: /^(?: {2}(?:Downloading|Using cached|Obtaining) |Collecting )/ },
      /^ *(?:Downloading|Using cached) \S+(?: \([\d.]+ \w+\))?$|^ +━+ [\d.]+\/[\d.]+ \w+ /,
      /^ +(?:Installing (?:build|backend) dependencies|Getting requirements to |Preparing (?:editable )?metadata|Checking if build backend|Building (?:wheel|editable) for ).*(?:started|done'?)$/,
      /^ +(?:Created wheel for |Stored in directory: |Obtaining dependency information for )/,
      { line: /^Requirement already satisfied: .* \(from / },
      { line: /^Installing collected packages: /, before: /^Successfully installed / },
    ],
    boilerplate: [/^\[notice\] (?:A new release of pip|To update, run)/],
  },
};
