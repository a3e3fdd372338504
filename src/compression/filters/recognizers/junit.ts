import type { Recognizer } from "../recognizer.ts";

/** JUnit 4's text runner and JUnit 5's console launcher. */
export const junit: Recognizer = {
  signature: /JUnit version \d|Test run finished after \d+ ms$|[├└]─ JUnit \w+ [✔✘]|[+']-- JUnit \w+ \[/,
  remove: {
    passing: [/^[ │]*[├└]─ .* ✔$|^[ |]*[+']-- .* \[OK\]$/],
    boilerplate: [
      /^(?:JUnit version \d|Time: [\d.,]+$|Thanks for using JUnit!|╷$| +MethodSource \[className = )/,
      /^\[ +(?:\d+ containers (?:found|started|successful)|0 (?:containers \w+|tests (?:skipped|aborted))|\d+ tests started) +\]$/,
    ],
  },
  trim: [[/^\[ +(\d+ \w+ \w+) +\]$/, "[$1]"]],
};
