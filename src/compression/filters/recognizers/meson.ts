import type { Recognizer } from "../recognizer.ts";

export const meson: Recognizer = {
  signature: /The Meson build system$|Expected Fail: +\d| *\d+\/\d+ \S.* OK +[\d.]+s$/,
  remove: {
    passing: [/^ *\d+\/\d+ \S.* OK +[\d.]+s$/],
    boilerplate: [
      /^(?:The Meson build system$|(?:Source|Build) dir: |Build type: |Project (?:name|version): |Host machine cpu|Found ninja-)/,
      /^\S+ linker for the host machine: |^(?:Expected Fail|Unexpected Pass|Skipped|Timeout): +0 *$/,
    ],
  },
};
