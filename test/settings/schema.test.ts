import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildJsonSchema } from "../../scripts/settings-schema.ts";
import { SETTING_FIELDS } from "../../src/settings/fields.ts";
import { REPOSITORY_ROOT } from "../harness/hosts.ts";

const readRepositoryFile = (path) => readFileSync(join(REPOSITORY_ROOT, path), "utf8");

test("the shipped JSON Schema is up to date", () => {
  expect(JSON.parse(readRepositoryFile("context-keeper.schema.json"))).toEqual(buildJsonSchema());
});

test("docs/settings.md lists every setting", () => {
  const page = readRepositoryFile("docs/settings.md");
  expect([...SETTING_FIELDS.keys()].filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});

test("every numeric setting declares its unit and describes its valid values", () => {
  const numericFields = [...SETTING_FIELDS].filter(([, field]) => /"(integer|number)"/.test(JSON.stringify(field)));
  expect(numericFields.filter(([, { unit, expected }]) => !unit || !expected)).toEqual([]);
});
