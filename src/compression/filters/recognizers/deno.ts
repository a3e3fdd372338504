import type { Recognizer } from "../recognizer.ts";

export const deno: Recognizer = {
  signature: /running \d+ tests? from \S+$/,
  capturedOutput: [{ from: /^-+ (?:post-test )?output -+$/, until: /^-+ (?:post-test )?output end -+$/ }],
  remove: {
    passing: [/ \.\.\. ok \(\d+\w+\)$/],
    progress: [/^running \d+ tests? from \S+$|^(?:Check file|Download https):\/\/\S+$/],
  },
};
