import {
  applyEdits,
  createScanner,
  type Edit,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";

// jsonc-parser's `modify` is not used: it deletes and moves the comments around an edit, and reformats whole lines.

/** A member of a JSON object. Unlike a parsed object, a list of these keeps duplicate names. */
export interface Property {
  name: string;
  node: Node;
  valueNode: Node;
}

const MAX_QUOTED_TOKEN_LENGTH = 20;

export const getLineNumber = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;

/** Accepts comments, trailing commas and a byte order mark. Returns undefined if `text` has no value. */
export function parseObjectTree(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(/^\ufeff/, " "), errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [firstError] = errors;
  if (firstError) {
    const { error, offset, length } = firstError;
    const cause = printParseErrorCode(error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    const token = JSON.stringify(text.slice(offset, offset + Math.min(length, MAX_QUOTED_TOKEN_LENGTH)));
    const location = `line ${getLineNumber(text, offset)}${length ? `, near ${token}` : ""}`;
    throw new Error(`not valid UTF-8 JSON: ${cause} at ${location}`);
  }
  if (root && root.type !== "object") throw new Error(`expected a JSON object, but found type ${root.type}`);
  return root;
}

export const getProperties = (objectNode: Node | undefined): Property[] =>
  (objectNode?.children ?? []).map((node) => {
    const [nameNode, valueNode] = node.children as [Node, Node];
    return { name: nameNode.value, node, valueNode };
  });

export const getLineEnding = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? "\n";

const getEndOffset = ({ offset, length }: Node): number => offset + length;
const getIndentation = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(getLineStartOffset(text, offset)))?.[0] ?? "";
const getLineStartOffset = (text: string, offset: number): number =>
  Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1;

function findCommaAfter(text: string, node: Node | undefined): number | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(getEndOffset(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** An edit that replaces `node` with `content`, followed by the comments that were inside `node`. */
function createReplacement(text: string, node: Node, content: string): Edit {
  const nodeText = text.slice(node.offset, getEndOffset(node));
  const lineBreak = getLineEnding(text) + getIndentation(text, node.offset);
  let comments = "";
  // The brackets make the parser reach every token of a property.
  const wrappedText = node.type === "property" ? `{${nodeText}}` : nodeText;
  visit(wrappedText, {
    onComment(offset, length) {
      const comment = wrappedText.slice(offset, offset + length);
      comments += ` ${comment}${comment.startsWith("//") ? lineBreak : ""}`;
    },
  });
  return { offset: node.offset, length: node.length, content: content + comments };
}

export const replaceValue = (text: string, { valueNode }: Property, value: unknown): string =>
  applyEdits(text, [createReplacement(text, valueNode, JSON.stringify(value))]);

/** Removes `property`, one adjacent comma, and its line if that becomes blank. All comments stay. */
export function removeProperty(text: string, { node }: Property): string {
  const siblings = node.parent?.children ?? [];
  const commaOffset = findCommaAfter(text, node) ?? findCommaAfter(text, siblings[siblings.indexOf(node) - 1]);
  const commaEdits = commaOffset === undefined ? [] : [{ offset: commaOffset, length: 1, content: "" }];
  const editedText = applyEdits(text, [createReplacement(text, node, ""), ...commaEdits]);
  const offset = node.offset - Number(commaOffset !== undefined && commaOffset < node.offset);
  const [before, after] = [editedText.slice(0, offset), editedText.slice(offset).replace(/^[ \t]+/, "")];
  const lineStartOffset = getLineStartOffset(before, offset);
  const isLineBlank = before.slice(lineStartOffset).trim() === "" && /^[\r\n]/.test(after);
  return isLineBlank ? before.slice(0, lineStartOffset) + after.replace(/^\r?\n|^\r/, "") : before + after;
}

/** Adds a property after the last property and comment of `objectNode`, in the layout of that object. */
export function appendProperty(text: string, objectNode: Node, name: string, value: unknown): string {
  const lastNode = objectNode.children?.at(-1);
  const hasTrailingComma = findCommaAfter(text, lastNode) !== undefined;
  const closingOffset = getEndOffset(objectNode) - 1;
  const offset = text.slice(0, closingOffset).trimEnd().length;
  const property = `${JSON.stringify(name)}: ${JSON.stringify(value)}${hasTrailingComma ? "," : ""}`;
  const isClosedOnOwnLine = /[\r\n]/.test(text.slice(offset, closingOffset));
  const outerBreak = getLineEnding(text) + getIndentation(text, closingOffset);
  const innerBreak = outerBreak + (/^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ");
  let edit: Edit = { offset, length: 0, content: ` ${property}` };
  if (isClosedOnOwnLine) edit.content = innerBreak + property;
  else if (!lastNode) edit = { offset, length: closingOffset - offset, content: innerBreak + property + outerBreak };
  const editedText = applyEdits(text, [edit]);
  if (!lastNode || hasTrailingComma) return editedText;
  return applyEdits(editedText, [{ offset: getEndOffset(lastNode), length: 0, content: "," }]);
}
