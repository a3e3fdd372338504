import { expect, test } from "vitest";
import { ALERT_ENTRY_TYPE, DELIVERY_ENTRY_TYPE, readAlertRecords } from "../../src/session/alert-entry.ts";
import { createTestDirectory } from "../harness/suites.ts";

const createEntry = (customType: string, data: object) => ({
  type: "custom",
  customType,
  data: { version: 1, ...data },
});
const createAlertEntry = (id: string, data = {}) =>
  createEntry(ALERT_ENTRY_TYPE, { id, event: "stuck", delivery: { warning: "worked", sound: "pending" }, ...data });

test("an alert's delivery comes from its delivery entry or, without one, from a complete delivery file", () => {
  const agentDirectory = createTestDirectory({
    "context-keeper/deliveries/in-file.json": '{"sound":"worked"}',
    "context-keeper/deliveries/partial.json": '{"sou',
  });
  const entries = [
    ...["in-entry", "in-file", "partial"].map((id) => createAlertEntry(id)),
    createAlertEntry("newer", { version: 2 }),
    createEntry(DELIVERY_ENTRY_TYPE, { id: "in-entry", delivery: { sound: "failed", terminal: "worked" } }),
    createEntry(DELIVERY_ENTRY_TYPE, { id: "on-another-branch", delivery: {} }),
    { type: "custom", customType: "other" },
  ];
  expect(readAlertRecords(entries, agentDirectory).map(({ id, delivery }) => [id, delivery])).toEqual([
    ["in-entry", { warning: "worked", sound: "failed", terminal: "worked" }],
    ["in-file", { warning: "worked", sound: "worked" }],
    ["partial", { warning: "worked", sound: "pending" }],
  ]);
});
