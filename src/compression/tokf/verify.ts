import { parse } from "unbash";
import { getForegroundCommands } from "./segments.ts";

export type RewriteResult = { command: string } | { rejectionReason: string };

const WRAPPER_PREFIX = "tokf run ";
/** Without the flag tokf exits 0, and `cargo test && deploy` deploys after a failure. */
const EXIT_CODE_PRESERVING_PREFIX = "tokf run --no-mask-exit-code ";

/**
 * Accepts `rewritten` only if it equals `original` with `tokf run` inserted before some commands. That rejects a
 * removed pipe or `&`, a replaced shell and partial output. Only the insertions at `allowedOffsets` are kept.
 */
export function verifyRewrite(original: string, rewritten: string, allowedOffsets: ReadonlySet<number>): RewriteResult {
  const insertPrefix = (prefix: string, offsets: number[]): string =>
    [0, ...offsets].map((startOffset, index) => original.slice(startOffset, offsets[index])).join(prefix);

  const wrappedOffsets = getForegroundCommands(parse(rewritten))
    .flatMap(({ name }) => (name && rewritten.startsWith(WRAPPER_PREFIX, name.pos) ? name.pos : []))
    .map((offset, index) => offset - index * WRAPPER_PREFIX.length);
  if (insertPrefix(WRAPPER_PREFIX, wrappedOffsets) !== rewritten)
    return { rejectionReason: `tokf rewrite changed the command to: ${rewritten}` };

  const offsets = wrappedOffsets.filter((offset) => allowedOffsets.has(offset));
  if (offsets.length === 0) return { rejectionReason: "tokf has no filter for the command" };
  return { command: insertPrefix(EXIT_CODE_PRESERVING_PREFIX, offsets) };
}
