import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { getCompressionIndex } from "../../src/session/compression-index.ts";

const createCustomEntry = (type, data) => ({
  type: "custom",
  customType: `context-keeper:${type}`,
  data: { version: 1, ...data },
});
const createOriginal = (id, data) => createCustomEntry("original", { id, ...data });
const createCompression = (originalId, savedTokens) => createCustomEntry("compression", { originalId, savedTokens });
const createResult = (text, id = text) => ({
  type: "message",
  id,
  message: { role: "toolResult", toolCallId: "", content: [{ type: "text", text }] },
});
const summarizeRecords = (entries) =>
  getCompressionIndex(entries).records.map(({ entryIndex, original, savedTokens }) => [
    entryIndex,
    original?.getText(),
    savedTokens,
  ]);

test("links results with empty call ids by position, and shares a de-duplicated original", async () => {
  const entries = [createOriginal("1", { gzip: gzipSync("log").toString("base64") }), createCompression("1", 10)];
  expect(summarizeRecords(entries)).toEqual([]);
  entries.push(createResult("a"), createResult("context_recall 1"), createCompression("1", 20), createResult("b"));
  expect(summarizeRecords(entries)).toEqual([
    [2, "log", 10],
    [5, "log", 20],
  ]);
  const index = getCompressionIndex(entries);
  expect(index.getRecord({ entryIndex: 3 })).toBeUndefined();
  expect(index.getRecord({ entryIndex: 5 }).original).toBe(index.getOriginal("1"));
  expect(await index.getOriginal("1").loadText()).toBe("log");
});

test("links the entries of release 0.1.0, which are in completion order", () => {
  const entries = [
    createOriginal("2", { toolCallId: "", savedTokens: 20, text: "second" }),
    createOriginal("1", { toolCallId: "", savedTokens: 10, text: "first" }),
    ...["uncompressed", "[Cut; context_recall 1]", "[Cut; context_recall 2]"].map((text) => createResult(text)),
  ];
  expect(summarizeRecords(entries)).toEqual([
    [3, "first", 10],
    [4, "second", 20],
  ]);
});

test("ignores an unknown version, and a compression entry whose result was never written", () => {
  const userEntry = { type: "message", message: { role: "user", content: "go" } };
  const entries = [createOriginal("1", { version: 2 }), createCompression("1", 10), userEntry, createResult("a")];
  expect(summarizeRecords(entries)).toEqual([]);
  expect(getCompressionIndex(entries).getOriginal("1")).toBeUndefined();
});

test("withholds the original of a result that another extension has edited", () => {
  const edit = { type: "context_edit", targetId: "a", replacement: null };
  const entries = [createOriginal("1", { text: "secret" }), createCompression("1", 10), createResult("a"), edit];
  expect(summarizeRecords(entries)).toEqual([[2, undefined, 10]]);
  expect(getCompressionIndex(entries).getOriginal("1")).toBeUndefined();
});

test("links an original that follows its result, and none to a result whose original was not stored", () => {
  const entries = [createCompression("1", 10), createResult("a"), createCompression("2", 20), createResult("b")];
  summarizeRecords(entries);
  entries.push(createOriginal("2", { text: "log" }));
  expect(summarizeRecords(entries)).toEqual([
    [1, undefined, 10],
    [3, "log", 20],
  ]);
});
