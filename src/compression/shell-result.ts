/** The parts of a shell tool's result text. */
export interface ShellResult {
  /** The command's output, or its tail. */
  output: string;
  /** pi's notice that `output` is only the tail. */
  truncationNotice?: string;
  fullOutputPath?: string;
  /** pi's notice of how a failed command ended. */
  statusNotice?: string;
}

const STATUS_NOTICE_PATTERN = /^Command (?:exited with code|timed out after|aborted|terminated)\b.*$/;
const TRUNCATION_NOTICE_PATTERN = /^\[Showing (?:lines|last) .*?(?:Full output: (.+))?\]$/;
const NOTICE_SEPARATOR = "\n\n";

/** Parses the text, because neither host provides `details` for every failure and timeout. */
export function parseShellResult(text: string, isError: boolean): ShellResult {
  const [textBeforeStatus, status] = isError ? splitTrailingNotice(text, STATUS_NOTICE_PATTERN) : [text];
  const [output, truncation] = splitTrailingNotice(textBeforeStatus, TRUNCATION_NOTICE_PATTERN);
  return { output, truncationNotice: truncation?.[0], fullOutputPath: truncation?.[1], statusNotice: status?.[0] };
}

export const formatShellResult = ({ output, truncationNotice, statusNotice }: ShellResult, marker?: string): string =>
  [output, truncationNotice, statusNotice, marker].filter(Boolean).join(NOTICE_SEPARATOR);

function splitTrailingNotice(text: string, pattern: RegExp): [remainder: string, notice?: RegExpExecArray] {
  const separatorIndex = text.lastIndexOf(NOTICE_SEPARATOR);
  const notice = separatorIndex < 0 ? null : pattern.exec(text.slice(separatorIndex + NOTICE_SEPARATOR.length));
  return notice ? [text.slice(0, separatorIndex), notice] : [text];
}
