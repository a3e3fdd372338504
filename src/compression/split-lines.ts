import { yieldIfDue } from "../utils/yielding.ts";

const CHUNK_LENGTH = 64 * 1024;

/** Like `text.split("\n")`, but yields to the event loop between chunks. */
export async function splitLines(text: string): Promise<string[]> {
  const lines: string[] = [];
  for (let start = 0; start <= text.length; await yieldIfDue()) {
    const newlineIndex = text.indexOf("\n", start + CHUNK_LENGTH);
    const end = newlineIndex < 0 ? text.length : newlineIndex;
    for (const line of text.slice(start, end).split("\n")) lines.push(line);
    start = end + 1;
  }
  return lines;
}
