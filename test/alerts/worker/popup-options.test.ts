import { expect, test } from "vitest";
import { createPopupOptions } from "../../../src/alerts/worker/popup-options.mjs";

test.each([
  ["mac", "group"],
  ["windows", "id"],
] as const)("a %s popup is silent, literal, and replaces by %s within its session", (system, key) => {
  const createOptions = (group: string) =>
    createPopupOptions({ title: "t", body: "a & b", urgent: false, group }, system);
  expect(createOptions("one")).toMatchObject({ message: "a & b", sound: false, [key]: createOptions("one")[key] });
  expect(createOptions("two")[key]).not.toBe(createOptions("one")[key]);
});
