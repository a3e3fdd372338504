/** `if ($?) { … }` and `if ($LASTEXITCODE …) { … }` replace `&&` and `||` in Windows PowerShell. */
const EXIT_STATUS_CONDITION_PATTERN = /\bif *\((?:-not |!)? *\$(?:\?|LASTEXITCODE)(?: -\w+ \d+)? *\)\s*\{([^{}]*)\}/gi;
/** Groups: operator, redirection, word, unsupported character. Whitespace and comments match no group. */
const TOKEN_PATTERN =
  /[ \t\r]+|`\r?\n|#.*|(&&|\|\||[;|\n])|([\d*]?>>?(?:&\d)?)|((?:'[^']*'|"(?:[^"`$]|`.|\$(?!\())*"|[^\s;|&<>(){}'"`])+|&)|(.)/gs;
const LITERAL_ASSIGNMENT_PATTERN = /^\$[\w:]+ ?= ?(?:'[^']*'|"[^"]*"|\d+|\$(?:true|false|null))$/i;

/** The bash command with the same kind of output. The first matching entry applies. */
const BASH_EQUIVALENTS: Array<[pattern: RegExp, bashCommand: string]> = [
  [
    /^(?:(?:set|push|pop)-location|sl|chdir|start-sleep|(?:new|remove|copy|move)-item|write-(?:host|output))(?: |$)/,
    ":",
  ],
  [/^(?:select(?:-object)?(?: -(?:first|last|skip) \d+)+|out-(?:string|host)(?: -stream| -width \d+)*)$/, "cat"],
  [/^tee-object /, "tee"],
  [/^(?:get-childitem|gci|dir|get-location)(?: |$)/, "ls"],
  [/^(?:out-null|out-file|(?:set|add)-content)(?: |$)/, "cat > file"],
  [/^invoke-pester(?: |$)/, "invoke-pester"],
  // Any other cmdlet, alias or expression can print a file or an object.
  [
    /^(?:get|select|where|foreach|format|sort|measure|group|compare|convert\w+|import|invoke|test|resolve)-/,
    "cat file",
  ],
  [/^(?:[$[@%?]|(?:gc|type|sls|findstr|select|where|foreach|iwr|irm|iex|pwsh|powershell)(?: |$))/, "cat file"],
];

const removeQuotes = (word: string): string => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2");
const quoteForBash = (word: string): string => `'${word.replaceAll("'", "_")}'`;

function translateCommand(words: string[]): string {
  if (LITERAL_ASSIGNMENT_PATTERN.test(words.join(" "))) return ":";
  const prefixLength = words[0] === "&" ? 1 : /^cmd(?:\.exe)? \/c /i.test(words.join(" ")) ? 2 : 0;
  const [program = "", ...args] = words.slice(prefixLength).map((word) => removeQuotes(word).replaceAll("\\", "/"));
  const text = [program, ...args].join(" ").toLowerCase();
  const equivalent = BASH_EQUIVALENTS.find(([pattern]) => pattern.test(text))?.[1];
  return equivalent ?? [program.toLowerCase(), ...args].map(quoteForBash).join(" ");
}

/**
 * Translates a PowerShell command line into a bash command line with the same kind of output. The result is for
 * classification only and is never executed. Returns undefined for script blocks, subexpressions and here-strings.
 */
export function translatePowerShell(commandLine: string): string | undefined {
  const parts: string[] = [];
  let words: string[] = [];
  let redirections = "";
  let expectsTarget = false;
  const source = `${commandLine.replace(EXIT_STATUS_CONDITION_PATTERN, "$1")}\n`;
  for (const [, operator, redirection, word, unsupported] of source.matchAll(TOKEN_PATTERN)) {
    if (unsupported) return undefined;
    if (redirection) {
      expectsTarget = !redirection.includes("&");
      if (expectsTarget && !/^[2-9]/.test(redirection)) redirections = " > file";
    } else if (word) {
      if (!expectsTarget) words.push(word);
      expectsTarget = false;
    } else if (operator && words.length > 0) {
      parts.push(translateCommand(words) + redirections, operator);
      [words, redirections] = [[], ""];
    }
  }
  return parts.join(" ");
}
