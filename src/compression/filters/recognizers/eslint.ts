import type { Recognizer } from "../recognizer.ts";

/** ESLint's default format, which stylelint shares. */
export const eslint: Recognizer = {
  signature: /[✖⚠] \d+ problems? \(\d+ errors?, \d+ warnings?\)$| +\d+:\d+ +(?:error|warning|[✖⚠]) {2}/,
  trim: [[/^ +(\d+:\d+) +(error|warning|[✖⚠]) +(\S.*\S) {2,}(\S+)$/, " $1 $2 $3 $4"]],
};
