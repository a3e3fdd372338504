export interface CommandArguments<Flag extends string> {
  flags: Set<Flag>;
  /** The remaining arguments, joined by single spaces. */
  text: string;
}

/** Throws for an option that is not in `supportedFlags`. `-y` is short for `--yes`. */
export function parseCommandArguments<Flag extends string>(
  args: string,
  supportedFlags: readonly Flag[],
): CommandArguments<Flag> {
  const argv = args.split(/\s+/).map((argument) => (argument === "-y" ? "--yes" : argument));
  const { options = [], operands = [] } = Object.groupBy(argv, (argument) =>
    argument.startsWith("--") ? "options" : "operands",
  );
  const unknownOption = options.find((option) => !supportedFlags.includes(option as Flag));
  if (unknownOption) throw new Error(`unknown option ${unknownOption}; expected ${supportedFlags.join(" or ")}`);
  return { flags: new Set(options as Flag[]), text: operands.join(" ").trim() };
}
