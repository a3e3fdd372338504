import type { Recognizer } from "../recognizer.ts";

/** CMake's configure step. */
export const cmake: Recognizer = {
  signature: /-- (?:The \w+ compiler identification is |Configuring (?:done|incomplete))/,
  remove: {
    progress: [
      /^-- (?:Detecting (?!.* failed)|Check for working (?!.* broken)|Looking for (?!.* not found)|Performing Test (?!.* Failed)|(?:Configuring|Generating) done)/,
    ],
  },
};
