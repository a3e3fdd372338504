import type { Recognizer } from "../recognizer.ts";

/** The progress of git's object transfers. */
export const git: Recognizer = {
  signature: /(?:remote: )?(?:Enumerating|Counting|Receiving|Writing|Unpacking) objects: +\d/,
  remove: {
    progress: [
      /^(?:remote: )?(?:(?:Enumerating|Counting|Compressing|Receiving|Writing|Unpacking) objects|Resolving deltas|Updating files): +\d[^:]*$/,
      /^(?:remote: )?Total \d+ \(delta \d+\), reused |^Delta compression using up to \d+ threads$/,
    ],
  },
};
