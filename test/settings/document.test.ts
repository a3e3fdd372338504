import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseSettingsDocument, updateSettingsDocument } from "../../src/settings/document.ts";

const parse = (text) => parseSettingsDocument(text, "user");

test.each([
  ["a byte order mark and CRLF", '\ufeff{\r\n"alerts": {"cooldownMs": 5}\r\n}\r\n'],
  ["comments and trailing commas", '{ // a\n "alerts": { /* b */ "cooldownMs": 5, }, }'],
  ["a dotted key, a quoted number and a schema", '{"$schema": "x", "alerts.cooldownMs": "5"}'],
  ["a repeated group and a null group", '{"alerts": {"cooldownMs": 5}, "alerts": {}, "pruning": null}'],
])("a document with %s is valid", (_name, text) => {
  expect(parse(text)).toEqual({ values: new Map([["alerts.cooldownMs", 5]]), warnings: [] });
});

test("repeated groups are merged, and conflicting values of one key produce a warning", () => {
  const { values, warnings } = parse('{"alerts": {"sound": false, "volume": 1},\n"alerts": {"volume": 0.5}}');
  expect(Object.fromEntries(values)).toEqual({ "alerts.sound": false, "alerts.volume": 0.5 });
  expect(warnings).toEqual(["alerts.volume is set more than once. The value at line 2 applies."]);
});

const COMMENTED_TEXT = `{
\t"alerts": {
\t\t"sound": false,
\t\t// for headphones
\t\t"volume": 0.5 // half
\t}
}
`;

test.each([
  ["alerts.sound", null, COMMENTED_TEXT.replace('\t\t"sound": false,\n', "")],
  ["alerts.volume", null, COMMENTED_TEXT.replace("false,", "false").replace('"volume": 0.5 ', "")],
  ["alerts.volume", 1, COMMENTED_TEXT.replace("0.5", "1")],
  ["alerts.urgent", false, COMMENTED_TEXT.replace(" // half", ', // half\n\t\t"urgent": false')],
  ["pruning.auto", true, COMMENTED_TEXT.replace("\t}", '\t},\n\t"pruning": {\n\t\t"auto": true\n\t}')],
])("setting %s to %j keeps every comment on its line, with either line ending", (key, value, expected) => {
  const toWindowsText = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  expect(updateSettingsDocument(COMMENTED_TEXT, key, value)).toBe(expected);
  expect(updateSettingsDocument(toWindowsText(COMMENTED_TEXT), key, value)).toBe(toWindowsText(expected));
});

test("strict JSON stays strict JSON", () => {
  const text = updateSettingsDocument('{"alerts": {"sound": false, "volume": 1}}', "alerts.volume", null);
  expect(JSON.parse(updateSettingsDocument(text, "alerts.urgent", true))).toEqual({
    alerts: { sound: false, urgent: true },
  });
});

test("after any series of updates, a document has the last values and all of its comments", async () => {
  const values = { "alerts.sound": false, "alerts.volume": 0.5, "alerts.costThreshold": [1, 2], "pruning.auto": true };
  const updates = fc.array(fc.tuple(fc.constantFrom(...Object.keys(values)), fc.boolean()));
  // A separator replaces each space of a template.
  const templates = fc.constantFrom(
    " ",
    " { } ",
    '{ "alerts" : null , "pruning" : { } , }',
    '{ "alerts" : { "sound" : false , "costThreshold" : [ 1 , 2 ] } , "alerts.sound" : false , "alerts" : { "volume" : 0.5 , } }',
  );
  const separators = fc.array(fc.constantFrom("", " ", "\n  ", "\r\n", "/*, #*/", ' // "#}\n'), { minLength: 1 });
  const findComments = (text) => text.match(/#\d+/g) ?? [];
  const property = fc.property(templates, separators, updates, (template, separatorList, updateList) => {
    let text = template.replace(/ /g, (_, offset) =>
      separatorList[offset % separatorList.length].replace("#", `#${offset}`),
    );
    const [comments, expected] = [findComments(text), parse(text).values];
    for (const [key, isSet] of updateList) {
      text = updateSettingsDocument(text, key, isSet ? values[key] : null);
      if (isSet) expected.set(key, values[key]);
      else expected.delete(key);
    }
    expect(parse(text)).toEqual({ values: expected, warnings: [] });
    expect(findComments(text)).toEqual(comments);
  });
  await fc.assert(property, { seed: 3, numRuns: 400 });
});
