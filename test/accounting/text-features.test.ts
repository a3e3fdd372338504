import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import ranks from "gpt-tokenizer/bpeRanks/o200k_base";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { countTextFeatures, VOCABULARY_PATH } from "../../src/accounting/text-features.ts";
import { buildVocabulary } from "../../src/accounting/vocabulary.ts";
import { generateSource } from "../harness/fixtures.ts";
import { getRelativeError } from "./support.ts";

const countO200kTokens = (text) =>
  countTextFeatures(text)
    .slice(0, 8)
    .reduce((a, b) => a + b);
const randomBytes = createHash("shake256", { outputLength: 1500 }).update("seed").digest();
const readFixture = (name) => readFileSync(`${import.meta.dirname}/../fixtures/compression/${name}/output.txt`, "utf8");

test("the vocabulary file matches its generator", () => {
  const vocabulary = buildVocabulary(ranks.filter((token) => typeof token === "string"));
  expect(readFileSync(VOCABULARY_PATH).equals(vocabulary), "run npm run generate:vocabulary").toBe(true);
});

test.each([
  ["code", readFixture("cat-source"), 0.03],
  ["a log", readFixture("server-log-error"), 0.03],
  ["compiler errors", readFixture("clang-template-errors"), 0.03],
  ["base64", randomBytes.toString("base64"), 0.05],
  ["hexadecimal", randomBytes.toString("hex"), 0.03],
  ["Chinese", "购物车的总价在结账之前重新计算，如果库存不足，就向用户显示错误信息并保留原来的订单。", 0.1],
  ["Japanese", "カートの合計は支払いの前に再計算されます。在庫が足りない場合は、エラーを表示して注文を残します。", 0.1],
  ["Korean", "장바구니 합계는 결제 전에 다시 계산됩니다. 재고가 부족하면 오류를 표시하고 주문을 유지합니다.", 0.1],
  ["Russian", "Сумма корзины пересчитывается перед оплатой. Если товара не хватает, заказ сохраняется.", 0.1],
  ["Hindi", "भुगतान से पहले कुल राशि की फिर से गणना की जाती है। सामान कम होने पर त्रुटि दिखाई जाती है।", 0.1],
])("the count of %s is near that of the o200k_base tokenizer", (_name, text, maxError) => {
  expect(getRelativeError(countO200kTokens(text), countTokens(text))).toBeLessThan(maxError);
});

test("a sampled text has the same density as a short one", () => {
  const text = generateSource(100);
  expect(getRelativeError(countO200kTokens(text.repeat(1000)), 1000 * countO200kTokens(text))).toBeLessThan(0.02);
});

test("a single word of 1 MB is counted", () => {
  expect(getRelativeError(countO200kTokens("a".repeat(1e6)), 1000 * countTokens("a".repeat(1000)))).toBeLessThan(0.02);
});

test("any non-empty string has between 1 token and 2 tokens per UTF-16 unit", async () => {
  const unit = fc.oneof(fc.constantFrom(..." \n\r\taZ7.=中"), fc.nat(0xffff).map(String.fromCharCode));
  const property = fc.property(fc.string({ unit, minLength: 1, maxLength: 200 }), (text) => {
    expect(countO200kTokens(text)).toBeGreaterThanOrEqual(1);
    expect(countO200kTokens(text)).toBeLessThanOrEqual(2 * text.length);
  });
  await fc.assert(property, { seed: 3 });
});
