import { getImageDimensions } from "@mariozechner/pi-tui";
import type { ContentBlocks } from "../host/types.ts";
import { sumBy } from "./allocation.ts";
import {
  addFeatures,
  countTextFeatures,
  createFeatureVector,
  dotProduct,
  type FeatureCounts,
  type FeatureVector,
} from "./text-features.ts";
import { CLAUDE_PROFILE } from "./tokenizer-profiles.ts";

/** The size of some content, independent of the model. `TokenAttribution.estimate` converts it to tokens. */
export interface TokenEstimate {
  features: FeatureVector;
  imageTokens: number;
}

/** For sizing output when the model is unknown. It uses Claude's weights, the highest of the known families. */
export const estimateTextTokens = (text: string): number =>
  Math.round(dotProduct(countTextFeatures(text), CLAUDE_PROFILE.weights));

const [PIXELS_PER_TOKEN, MAX_IMAGE_TOKENS, UNKNOWN_IMAGE_TOKENS] = [750, 1600, 1200];
/** Base64 characters that contain the dimensions, even after a JPEG's metadata. */
const IMAGE_HEADER_LENGTH = 128 * 1024;

/** Claude's formula. Other providers' counts are of the same order of magnitude. */
export function estimateImageTokens({ data, mimeType }: { data: string; mimeType: string }): number {
  const size = getImageDimensions(data.slice(0, IMAGE_HEADER_LENGTH), mimeType);
  if (!size) return UNKNOWN_IMAGE_TOKENS;
  return Math.min(MAX_IMAGE_TOKENS, Math.ceil((size.widthPx * size.heightPx) / PIXELS_PER_TOKEN));
}

/** `markup` counts the provider's framing around `text`, such as `{ message: 1 }`. */
export const measureText = (text: string, markup: FeatureCounts = {}): TokenEstimate => ({
  features: addFeatures(countTextFeatures(text), createFeatureVector(markup)),
  imageTokens: 0,
});

export function measureContent(blocks: ContentBlocks, markup: FeatureCounts): TokenEstimate {
  const text = blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
  const imageTokens = sumBy(blocks, (block) => (block.type === "image" ? estimateImageTokens(block) : 0));
  return { ...measureText(text, markup), imageTokens };
}

/** Some models receive string arguments verbatim and others as JSON, so the escapes are a feature of their own. */
export function measureArguments(args: Record<string, unknown>): TokenEstimate {
  const values = Object.values(args);
  const text = values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join(" ");
  const jsonEscape = sumBy(values, (value) =>
    typeof value === "string" ? JSON.stringify(value).length - value.length - 2 : 0,
  );
  return measureText(text, { call: 1, argument: values.length, jsonEscape });
}
