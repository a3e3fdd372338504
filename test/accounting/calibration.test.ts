import { expect, test } from "vitest";
import { EstimatorCalibration } from "../../src/accounting/calibration.ts";
import { measureText } from "../../src/accounting/estimate.ts";
import { dotProduct } from "../../src/accounting/text-features.ts";
import { getTokenizerProfiles } from "../../src/accounting/tokenizer-profiles.ts";
import { generateSource } from "../harness/fixtures.ts";
import { countResultTokens, getRelativeError } from "./support.ts";

const measureResult = (text) => measureText(text, { result: 1 });
const generateKorean = (count) => "장바구니 합계는 결제 전에 다시 계산됩니다. ".repeat(count);

function calibrate(samples) {
  const calibration = new EstimatorCalibration(getTokenizerProfiles("local/unknown"));
  for (const [text, tokens] of samples) {
    const size = measureResult(text);
    calibration.addSample(size.features, tokens - calibration.estimate(size), (0.03 * tokens) ** 2);
  }
  return (text) => calibration.estimate(measureResult(text));
}

const CODE_SAMPLES = [20, 200, 5, 90, 300].map((count) => [
  generateSource(count),
  countResultTokens(generateSource(count)),
]);

test("each script gets its own weight", () => {
  const koreanSamples = [10, 40, 25].map((count) => [generateKorean(count), 30 * count]);
  const estimate = calibrate([...CODE_SAMPLES, ...koreanSamples]);
  expect(getRelativeError(estimate(generateKorean(60)), 30 * 60)).toBeLessThan(0.1);
  expect(getRelativeError(estimate(generateSource(120)), countResultTokens(generateSource(120)))).toBeLessThan(0.03);
});

test("one outlier barely changes the estimates", () => {
  const estimate = calibrate([...CODE_SAMPLES, [generateSource(100), 2.5 * countResultTokens(generateSource(100))]]);
  expect(getRelativeError(estimate(generateSource(120)), countResultTokens(generateSource(120)))).toBeLessThan(0.03);
});

test.each(["claude", "gpt", "glm"])(
  "an alias of a %s model gets that family's weights from a few samples",
  (family) => {
    const [{ weights }] = getTokenizerProfiles(`gateway/${family}`);
    const countTokens = (text) => Math.round(dotProduct(measureResult(text).features, weights));
    const texts = ["ok", generateSource(20), "No such file", generateSource(200), "done", "1 passed"];
    const estimate = calibrate(texts.map((text) => [text, countTokens(text)]));
    for (const text of ["Successfully wrote 25 bytes", generateKorean(20)])
      expect(getRelativeError(estimate(text), countTokens(text))).toBeLessThan(0.15);
  },
);
