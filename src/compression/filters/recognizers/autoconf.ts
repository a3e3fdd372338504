import type { Recognizer } from "../recognizer.ts";

export const autoconf: Recognizer = {
  signature: /checking (?:whether the C compiler works|for a BSD-compatible install)\.\.\. /,
  // Negative results are kept, because they can explain a missing feature.
  remove: { progress: [/^checking .*\.\.\. (?:\(cached\) )?(?:yes|ok|done|none needed)$/] },
};
