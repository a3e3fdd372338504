import { sumBy } from "../../accounting/allocation.ts";
import { type ParsedRequest, parseRecordedRequest, type RequestBlock } from "../../accounting/payload.ts";
import { createBlock, EMPTY_BLOCK, type TextBlock } from "../../ui/document.ts";
import { formatCount, formatPlural } from "../../utils/format.ts";
import type { InspectorSnapshot } from "../snapshot.ts";

const KIND_NAMES: Partial<Record<RequestBlock["kind"], string>> = {
  call: "tool call",
  result: "result",
  thinking: "thinking",
  image: "image",
};

const formatBlockTitle = ({ kind, role, name }: RequestBlock): string =>
  [role, KIND_NAMES[kind], name].filter(Boolean).join(" ");

const isSameBlock = (a: RequestBlock, b: RequestBlock | undefined): boolean =>
  a.text === b?.text && a.role === b.role && a.name === b.name;

function formatExcerpt(text: string, offset: number): string {
  const start = Math.max(0, offset - 20);
  return `${start > 0 ? "…" : ""}${JSON.stringify(text.slice(start, offset + 40))}`;
}

/** Describes the first difference between the requests, which is where the prompt cache stops matching. */
function describeRequestDiff(previous: ParsedRequest, latest: ParsedRequest): string {
  if (previous.options.model !== latest.options.model)
    return `The model changed from ${previous.options.model}, so this request could not use its cache.`;
  const index = previous.blocks.findIndex((block, blockIndex) => !isSameBlock(block, latest.blocks[blockIndex]));
  const previousBlock = previous.blocks[index];
  const latestBlock = latest.blocks[index];
  if (!previousBlock)
    return `It extends the previous request by ${formatPlural(latest.blocks.length - previous.blocks.length, "block")}, so the cached prefix is valid.`;
  if (!latestBlock)
    return `It is shorter than the previous request, which continued with block ${index + 1} (${formatBlockTitle(previousBlock)}).`;
  let offset = 0;
  while (offset < latestBlock.text.length && latestBlock.text[offset] === previousBlock.text[offset]) offset++;
  return `It first differs from the previous request at block ${index + 1} (${formatBlockTitle(latestBlock)}), character ${formatCount(offset + 1)}. The cache misses from there on.
before: ${formatExcerpt(previousBlock.text, offset)}
now:    ${formatExcerpt(latestBlock.text, offset)}`;
}

export function buildSentTab({
  recorder: { latest: latestRequest, previous: previousRequest },
}: InspectorSnapshot): TextBlock[] {
  if (!latestRequest)
    return [
      createBlock("No request has been sent since this session was opened. Requests are kept in memory only.", "muted"),
    ];
  const latest = parseRecordedRequest(latestRequest);
  const captureText =
    "wire" in latestRequest.body
      ? `${formatCount(sumBy(latestRequest.body.wire, ({ length }) => length))} bytes, as sent`
      : "as pi built it; an extension that loads later may have replaced it";
  return [
    createBlock(
      `Last request, at ${new Date(latestRequest.sentAt).toTimeString().slice(0, 8)}: ${captureText}`,
      "heading",
    ),
    createBlock(
      previousRequest
        ? describeRequestDiff(parseRecordedRequest(previousRequest), latest)
        : "There is no previous request to compare it with.",
    ),
    createBlock(JSON.stringify(latest.options), "muted"),
    ...latest.blocks.flatMap((block, index) => [
      EMPTY_BLOCK,
      createBlock(`${index + 1}. ${formatBlockTitle(block)}`, "heading"),
      createBlock(block.text),
    ]),
  ];
}
