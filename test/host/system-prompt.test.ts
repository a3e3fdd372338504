import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitSystemPrompt } from "../../src/host/system-prompt.ts";

const NO_INPUTS = { files: [], tools: [] };
const BASE = "You are a coding assistant running inside pi.\n\n<cwd>\n/shop\n</cwd>";
const CODEMODE_SECTION =
  "\n\n<codemode>\nNamespaces of tools scripts can call:\n- mcp__wiki: Articles.\n\n### `mcp__wiki__search`\nSearches.\n- query: text\n\n- mcp__jira\n</codemode>";
const HOST_UPDATE = '\n\nUpdated system prompt section "tools":\n\n<tools>\n- ls: Lists.\n</tools>';
const SKILL =
  "  <skill>\n    <name>pdf</name>\n    <description>Forms.</description>\n    <location>/a&amp;b/SKILL.md</location>\n  </skill>\n";

const getOwners = (prompt) =>
  splitSystemPrompt(prompt, NO_INPUTS).map(
    ({ kind, path, name, toolName, namespace }) => path ?? name ?? toolName ?? namespace ?? kind,
  );

test.each([
  ["an extension's section", `${BASE}\n\n<memory>\nFacts.\n</memory>\nMore.`, ["memory", "promptAddition"]],
  ["the codemode section", BASE + CODEMODE_SECTION, ["mcp__wiki__search", "mcp__wiki", "mcp__jira", "codemode"]],
  ["pi's update of its own section", BASE + HOST_UPDATE, []],
  ["text before the preamble", `Be brief.\n${BASE}`, ["promptAddition"]],
  ["the line that pi prepends under OAuth", `You are Claude Code, a CLI.\n\n${BASE}`, []],
  ["a skill", SKILL + BASE, ["/a&b/SKILL.md"]],
  [
    "a skill quoted in a context file",
    `<project_instructions path="/AGENTS.md">\n${SKILL}</project_instructions>${BASE}`,
    ["/AGENTS.md"],
  ],
])("%s has its owner", (_name, prompt, owners) => {
  expect(getOwners(prompt)).toEqual(["systemPrompt", ...owners]);
});

test("the sections contain all of the prompt's text exactly once", async () => {
  const fragment = fc.oneof(
    fc.constantFrom(BASE, CODEMODE_SECTION, HOST_UPDATE, SKILL, "\n- ls: Lists.\n", "\n"),
    fc.string(),
  );
  const sortCharacters = (text) => [...text.replace(/\s/g, "")].sort().join("");
  const property = fc.property(fc.array(fragment), (fragments) => {
    const inputs = {
      files: [{ path: "/SYSTEM.md", text: "Facts." }],
      tools: [{ name: "ls", promptGuidelines: ["ls: Lists."] }],
    };
    const sections = splitSystemPrompt(fragments.join(""), inputs);
    expect(sortCharacters(sections.map(({ text }) => text).join(""))).toBe(sortCharacters(fragments.join("")));
  });
  await fc.assert(property, { seed: 3 });
});
