// npm run generate:chart -- SESSION...
// Replays the sessions, joined, in a 1M window, and draws the size of each request in assets/replay.svg.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatTokens } from "../src/utils/format.ts";
import { REPOSITORY_ROOT } from "../test/harness/hosts.ts";
import { createRecording, readBranch } from "./replay/recording.ts";
import { type ReplayResult, replayRecording } from "./replay/replay.ts";

const PLOT = { left: 52, top: 44, width: 640, height: 220 } as const;
const TOKENS_PER_GRID_LINE = 100_000;
const REQUESTS_PER_TICK = 100;

const sessionFiles = process.argv.slice(2);
if (sessionFiles.length === 0) throw new Error("expected the paths of one or more pi session files");
const recording = createRecording(sessionFiles.map(readBranch), false);
const baseline = await replayRecording(recording, 1_000_000, false);
const result = await replayRecording(recording, 1_000_000, true);

const requestCount = baseline.scorer.promptTokens.length;
const gridLineCount = Math.ceil(Math.max(...baseline.scorer.promptTokens) / TOKENS_PER_GRID_LINE);
const getX = (requestIndex: number): string => (PLOT.left + (requestIndex / requestCount) * PLOT.width).toFixed(1);
const getY = (tokens: number): string =>
  (PLOT.top + PLOT.height * (1 - tokens / (gridLineCount * TOKENS_PER_GRID_LINE))).toFixed(1);

function drawSeries(name: string, { scorer, meanTokens }: ReplayResult, color: string, legendRow: number): string {
  const points = scorer.promptTokens.map((tokens, index) => `${getX(index)},${getY(tokens)}`).join(" ");
  return `<polyline points="${points}" fill="none" stroke="${color}" stroke-width="2" stroke-linejoin="round"/>
<text x="${PLOT.left + 12}" y="${PLOT.top + 20 + 18 * legendRow}" fill="${color}" font-weight="bold">${name}: mean ${formatTokens(meanTokens)}</text>`;
}

const gridLines = Array.from({ length: gridLineCount + 1 }, (_, index) => index * TOKENS_PER_GRID_LINE).map(
  (tokens) => `<path d="M${PLOT.left} ${getY(tokens)}h${PLOT.width}" stroke="#e1e4e8"/>
<text x="${PLOT.left - 8}" y="${getY(tokens)}" dy="4" text-anchor="end">${formatTokens(tokens)}</text>`,
);
const ticks = Array.from(
  { length: Math.ceil(requestCount / REQUESTS_PER_TICK) },
  (_, index) => index * REQUESTS_PER_TICK,
).map(
  (requestIndex) =>
    `<text x="${getX(requestIndex)}" y="${PLOT.top + PLOT.height + 18}" text-anchor="middle">${requestIndex}</text>`,
);
const [width, height] = [PLOT.left + PLOT.width + 20, PLOT.top + PLOT.height + 44];
const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="sans-serif" font-size="13" fill="#57606a">
<title>Tokens per request, with and without pi-context-keeper</title>
<rect width="${width}" height="${height}" fill="#fff"/>
<text x="${PLOT.left}" y="24" font-size="15" fill="#24292f">Tokens sent with each request of a replayed session, in a 1M window</text>
${[...gridLines, ...ticks].join("\n")}
<text x="${getX(requestCount / 2)}" y="${height - 8}" text-anchor="middle">request</text>
${drawSeries("bare pi", baseline, "#6e7781", 0)}
${drawSeries("with pi-context-keeper", result, "#0969da", 1)}
</svg>
`;
writeFileSync(join(REPOSITORY_ROOT, "assets/replay.svg"), svg);
