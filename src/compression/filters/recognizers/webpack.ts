import type { Recognizer } from "../recognizer.ts";

export const webpack: Recognizer = {
  signature: /(?:\S+ \()?webpack \d[\d.]+\)? compiled /,
  remove: {
    progress: [
      /^ *(?:\w+ )?\S+ (?:\+ \d+ modules? )?[\d.]+ (?:bytes|[KM]iB) \[built\](?: \[code generated\])?$/,
      /^ *(?:(?:runtime|orphan|cacheable|javascript|asset|json|css) modules|modules by \w+ \S+) [\d.]+ (?:bytes|[KM]iB)|^ +\+ \d+ modules?$/,
    ],
    boilerplate: [
      // The paths that the resolver tried. The error above them already names the missing module.
      {
        line: /^ +(?:using description file: |Field '\w+' doesn't contain |\S+ doesn't exist|no extension$|\.\w+$|as directory$|Parsed request is a module$|resolve as module$|looking for modules in |single file module$)/,
        within: { from: /^resolve '/, until: /^$/ },
      },
      { line: /^resolve '/, after: /^Module not found: / },
    ],
  },
};
