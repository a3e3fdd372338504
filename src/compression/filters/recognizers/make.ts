import type { Recognizer } from "../recognizer.ts";

const COMPILER = String.raw`(?:libtool: \w+: +|ccache )?(?:\S*[/-])?(?:cc|gcc|g\+\+|c\+\+|clang|clang\+\+|gfortran)(?:-\d+)?`;
const COMPILE_COMMAND_PATTERN = new RegExp(`${COMPILER} (?:.* )?-c `);

/** The commands that make echoes. They are redundant, because each diagnostic names its file. */
export const make: Recognizer = {
  signature: new RegExp(`g?make(?:\\[\\d+\\])?: \\*\\*\\* |${COMPILE_COMMAND_PATTERN.source}`),
  remove: {
    progress: [
      new RegExp(`^${COMPILE_COMMAND_PATTERN.source}`),
      /^mv -f \S+\.Tpo \S+\.Pl?o$/,
      /^ {2}(?:CC|CXX|CCLD|CXXLD|AR|LD|GEN)(?: \[M\])? {2,}\S+$/,
      // The last link command names the artifact, or the libraries of a failed link.
      { line: new RegExp(`^(?:${COMPILER} (?:.* )?-o |ar [cqrsuv]+ |ranlib )`), keep: "last" },
    ],
    repeated: [/^g?make(?:\[\d+\])?: \*\*\* \[(?:CMakeFiles\/)?Makefile2:\d+: \S+\/all\] Error 2$/],
  },
};
