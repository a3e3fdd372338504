import type { Recognizer } from "../recognizer.ts";

/** Installs by npm, pnpm and yarn. Warnings and the list of added packages are kept. */
export const npm: Recognizer = {
  signature:
    /(?:added|removed|changed) \d+ packages?|npm (?:http|error|ERR!) |Progress: resolved \d|yarn (?:install|add|run) v\d|➤ YN\d{4}: /,
  remove: {
    progress: [
      /^npm (?:http (?:fetch GET [23]\d\d|cache) |timing |(?:verbose|silly|sill|verb) (?!stack))/,
      /^Progress: resolved \d+, reused \d+|^[+-]{5,}$|^➤ YN0000: [┌└] |^➤ YN0013: /,
    ],
    boilerplate: [
      /^(?:\d+ packages? (?:is|are) looking for funding| {2}run `npm fund` for details)$/,
      /^info Visit https:\/\/yarnpkg\.com\S+ for documentation about this command\.$/,
      { line: /^[├└]─ \S+@\S+$/, within: { from: /^info All dependencies$/, until: /^[^├└]/ } },
      /^npm (?:error|ERR!) gyp info /,
    ],
  },
};
