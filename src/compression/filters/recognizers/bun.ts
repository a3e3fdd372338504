import type { Recognizer } from "../recognizer.ts";

export const bun: Recognizer = {
  signature: /bun test v\d|Ran \d+ tests? across \d+ files?\./,
  remove: {
    passing: [/^\(pass\) |^✓ .* \[[\d.]+m?s\]$/],
    boilerplate: [/^bun test v\d|^ \d+ expect\(\) calls$/],
  },
};
