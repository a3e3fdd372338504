import { expect, test } from "vitest";
import { estimateImageTokens, estimateTextTokens } from "../../src/accounting/estimate.ts";
import { createPngBlock } from "../harness/fixtures.ts";

test("CJK text is at least one token per character", () => {
  expect(estimateTextTokens("購物車の合計を計算する".repeat(20))).toBeGreaterThanOrEqual(220);
});

test("an image's tokens follow its dimensions, with a maximum and a default", () => {
  const images = [createPngBlock(200, 200), createPngBlock(4000, 3000), { mimeType: "image/png", data: "" }];
  expect(images.map(estimateImageTokens)).toEqual([54, 1600, 1200]);
});
