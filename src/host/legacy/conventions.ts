// The only legacy module that also loads on pi 1.x, because synchronous functions need these values.

/** `ctx` has no `mode` on pi 0.73. */
export const getModeArgument = (): string | undefined => process.argv[process.argv.lastIndexOf("--mode") + 1];

const CONTEXT_FILE_PATH = String.raw`(?:/|[A-Za-z]:[\\/])[^\n]*(?:AGENTS|CLAUDE)\.(?:md|MD)`;

/** pi 0.73 delimits context files in the system prompt with Markdown headings. */
export const LEGACY_CONTEXT_FILE_PATTERN: RegExp = new RegExp(
  `\n## (?<path>${CONTEXT_FILE_PATH})\n.*?(?=\n## ${CONTEXT_FILE_PATH}\n|\nThe following skills provide|\nCurrent date: )`,
  "gs",
);

/** Text that an extension appended after the last line of pi 0.73's system prompt. */
export const LEGACY_PROMPT_SUFFIX_PATTERN: RegExp =
  /(?<=\nCurrent date: [\d-]+\nCurrent working directory: [^\n]*(?=\n)).+$/gs;
