import { type Command, forEachChild, type ParsedScript, type SyntaxNode } from "unbash";
import { isStdoutRedirected } from "../../utils/shell-invocation.ts";

/** `node` and its descendants in source order, including those inside substitutions. */
export function collectNodes(node: SyntaxNode): SyntaxNode[] {
  const nodes = [node];
  forEachChild(node, (child) => nodes.push(...collectNodes(child)));
  return nodes;
}

export const collectCommands = (root: SyntaxNode): Command[] =>
  collectNodes(root).filter((node) => node.type === "Command");

/** The commands whose output goes directly to the model: not piped, redirected, nested or in the background. */
export function getForegroundCommands(script: ParsedScript): Command[] {
  return script.commands
    .filter(({ background }) => !background)
    .flatMap(({ command }) => (command.type === "AndOr" ? command.commands : [command]))
    .filter((node): node is Command => node.type === "Command" && !isStdoutRedirected(node.redirects));
}
